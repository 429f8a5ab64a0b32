"""`tipoff sweep`: one scenario over many values and seeds. `study` is the way in."""
