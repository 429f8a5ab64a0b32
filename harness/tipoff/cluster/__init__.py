"""A live cluster: start the broker and the workers, pace them, break them, and gather their records."""
