"""`tipoff resilience`: what is left of a network when users fail. `study` is the way in.

Symbols are those of section 4 of the word-of-mouth paper: p is the failure rate, and the number of users
with k friends falls as k^−β.
"""
