"""Advice between two options that selfish agents want to follow, after "Economic Recommendation Systems"."""

from tipoff_planner.auditor import Audit, Violation
from tipoff_planner.choice import audit
from tipoff_planner.events import Event, a_below, a_between, label_between
from tipoff_planner.game import Game
from tipoff_planner.graph import Graph
from tipoff_planner.mechanism import Mechanism, Message, Past, Rule
from tipoff_planner.options import A, B
from tipoff_planner.planner import Planner
from tipoff_planner.posteriors import Belief, beliefs
from tipoff_planner.priors import Prior, histogram, mixture, uniform
from tipoff_planner.round import Advice, AlreadyReported, Status

__all__ = [
    "A",
    "Advice",
    "AlreadyReported",
    "Audit",
    "B",
    "Belief",
    "Event",
    "Game",
    "Graph",
    "Mechanism",
    "Message",
    "Past",
    "Planner",
    "Prior",
    "Rule",
    "Status",
    "Violation",
    "a_below",
    "a_between",
    "audit",
    "beliefs",
    "histogram",
    "label_between",
    "mixture",
    "uniform",
]
