"""A protocol's class is refused if it could only stay silent, and is otherwise free in its names."""

import pytest

import tipoff
from tests.core.worlds import STREAM, protocol_counts
from tipoff_peer import Protocol
from tipoff_peer.protocols.word_of_mouth import WordOfMouth


class Misspelt(Protocol):
    def on_found(self, item, verdict):
        self.tell(item)


class HalfMisspelt(WordOfMouth):
    def on_message(self, message):
        pass


class Deaf(Protocol):
    def receive(self, messages):
        pass


class Yields(Protocol):
    def on_find(self, item, verdict):
        yield item


class Awaits(Protocol):
    async def on_messages(self, messages):
        pass


class Orphan(Protocol):
    def __init__(self, seat):
        pass


class Silent(Protocol):
    pass


class Homely(WordOfMouth):
    def __init__(self, seat):
        super().__init__(seat)
        self.sent, self.told, self.wanted = [], {-1}, [-1]

    def on_verdict(self, item, verdict):
        for each in self.on_found(item):
            super().on_verdict(each, verdict)

    def on_found(self, item):
        yield item

    def on_follow(self, message):
        """As for `getattr(self, f"on_{kind}")`."""


def run(kind):
    return tipoff.run(STREAM | {"protocol": {"kind": kind}}, on="sim")


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        (Misspelt, "nothing calls on_found; did you mean on_find"),
        (HalfMisspelt, "nothing calls on_message; did you mean on_messages"),
        (Deaf, "nothing calls receive, and it has none of on_messages"),
        (Yields, "on_find has `yield`"),
        (Awaits, "on_messages has `yield` or `async`"),
        (Orphan, "must call super"),
    ],
)
def test_a_class_whose_code_would_never_run_is_refused(kind, cause):
    with pytest.raises(tipoff.InputError, match=cause):
        run(kind)


def test_helpers_and_attributes_may_have_natural_names():
    assert protocol_counts(run(Homely)) == protocol_counts(run(WordOfMouth))


def test_a_class_with_no_methods_is_a_silent_baseline():
    assert run(Silent).counts["messages"] == 0
