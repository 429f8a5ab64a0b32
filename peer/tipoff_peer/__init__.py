"""One user's agent."""
