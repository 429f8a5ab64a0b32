"""The planner's game in a run: whose turn it is, who can reach whom, and what came of it."""
