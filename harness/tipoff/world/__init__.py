"""Who is there, who knows whom, who likes what and who finds it: all that is settled before a run."""

from tipoff.world.build import World, build_world
from tipoff.world.ids import Ids
from tipoff.world.networks import Graph, Lists, Network
from tipoff.world.tastes import Tastes

__all__ = ["Graph", "Ids", "Lists", "Network", "Tastes", "World", "build_world"]
