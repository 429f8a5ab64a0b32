"""`tipoff reproduce`: both papers, claim by claim. `study` is the way in.

No verdict is written down here: each follows from the cases that were tried in that run.
"""
