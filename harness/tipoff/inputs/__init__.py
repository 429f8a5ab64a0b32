"""Reads graphs, likes, groups, tags and finds from files, data frames and networkx graphs.

Here every possessive group of a pattern ends in `|(?!)`, which matches nothing. Without it, Python
before 3.11.5 (as in Debian 12) keeps the characters that the group's last, failed try went over.
"""

from tipoff.inputs.graphs import read_graph
from tipoff.inputs.model import Column, Graph, Pairs, Source
from tipoff.inputs.pairs import read_finds, read_likes, read_members, read_numbers, read_tags

__all__ = [
    "Column",
    "Graph",
    "Pairs",
    "Source",
    "read_finds",
    "read_graph",
    "read_likes",
    "read_members",
    "read_numbers",
    "read_tags",
]
