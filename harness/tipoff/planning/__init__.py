"""A scenario's `[planner]` table, the plan made from it, and that plan's page."""
