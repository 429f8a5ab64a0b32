"""Word of mouth that learns whom to listen to (section 7)."""
