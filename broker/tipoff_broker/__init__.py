"""Topics, wire messages, the reliable connection, and starting a broker."""
