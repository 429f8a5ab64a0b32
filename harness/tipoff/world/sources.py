"""The files that a scenario names, read, and their users matched up."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from tipoff.arrays import Ints
from tipoff.scenario import GraphFile, GroupTastes, MailingLists, Scenario, Stream, TastesFile, TopicTastes
from tipoff.world.ids import Ids
from tipoff_broker.errors import InputError

if TYPE_CHECKING:
    from tipoff.inputs import Column, Graph, Pairs


@dataclass
class Sources:
    graph: "Graph | None" = None
    lists: "Pairs | None" = None
    likes: "Pairs | None" = None
    groups: "Pairs | None" = None
    tags: "Pairs | None" = None
    finds: "Pairs | None" = None
    notes: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, scenario: Scenario, graph: Any, likes: Any) -> Self:
        network, tastes, workload = scenario.network, scenario.tastes, scenario.workload
        sources = cls()
        if isinstance(network, GraphFile):
            sources._read("graph", "read_graph", _given(graph, network.path, "network"), network.columns)
        elif isinstance(network, MailingLists):
            sources._read("lists", "read_members", network.path, network.columns)
        if isinstance(tastes, TastesFile):
            sources._read(
                "likes", "read_likes", _given(likes, tastes.path, "tastes"), tastes.columns, tastes.like_from
            )
            sources._read("tags", "read_tags", tastes.tags, tastes.tag_columns)
        elif isinstance(tastes, GroupTastes | TopicTastes):
            sources._read("groups", "read_members", tastes.members, tastes.member_columns)
        if isinstance(workload, Stream):
            sources._read("finds", "read_finds", workload.finds, workload.columns)
        return sources

    def _read(self, name: str, reader: str, source: Any, *options: Any) -> None:
        if source is not None:
            from tipoff import inputs  # A generated world does not pay for the readers.

            content = getattr(inputs, reader)(source, *options)
            setattr(self, name, content)
            self.notes[name] = dict(content.notes)

    def users(self, generated: int | None) -> Ids:
        """Everybody in the network or the tastes. `generated` is how many users the network makes up."""
        what, tastes = ("likes", self.likes) if self.likes else ("groups", self.groups)
        if generated is not None and tastes is None:
            return Ids(generated)
        members = self.lists.left.labels if self.lists else Ids(generated or 0).names
        linked = self.graph.users if self.graph else members
        rated = tastes.left.labels if tastes else []
        users = Ids.of(linked, rated)
        if not len(users):
            raise InputError("the network has no users")
        if linked and rated:
            if len(users) == len(linked) + len(rated):
                raise InputError(
                    f"the network and the {what} share no user: the network has {_some(linked)},"
                    f" and the {what} have {_some(rated)}"
                )
            self.notes["unmatched"] = {
                "users_in_both": len(linked) + len(rated) - len(users),
                "users_only_in_graph": len(users) - len(rated),
                f"users_only_in_{what}": len(users) - len(linked),
            }
        return users


def numbers(column: "Column", ids: Ids) -> Ints:
    """The number of each row's id."""
    return ids.numbers(column.labels)[column.codes]


def _given(content: Any, path: Any, table: str) -> Any:
    if content is None and path is None:
        raise InputError(
            f'{table}.path: this key is required with kind = "file", unless you hand in the data'
        )
    return path if content is None else content


def _some(ids: Any) -> str:
    return ", ".join(f"{text!r:.40}" for text in ids[:3])
