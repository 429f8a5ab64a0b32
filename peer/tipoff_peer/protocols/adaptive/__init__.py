"""Word of mouth that learns whom to listen to (section 7). docs/adaptive.md describes the design."""
