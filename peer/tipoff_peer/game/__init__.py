"""A peer's part in the planner's game."""
