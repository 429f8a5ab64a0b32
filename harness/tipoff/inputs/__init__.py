"""Reads graphs, likes, groups, tags and finds from files, data frames and networkx graphs."""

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
