"""Whatever another peer writes, a peer goes on, keeps the rules and stays small."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.adaptive.driving import kinds, peer, size, step, tip
from tipoff_peer import Catalogue, Kind, Message, Seat, Verdict
from tipoff_peer.agent import Agent
from tipoff_peer.protocols.adaptive.memory import COPIES
from tipoff_peer.protocols.adaptive.notes import BARE, BODY, EVERYTHING, HEAT, NOBODY, NOTHING, Card
from tipoff_peer.protocols.adaptive.peer import Adaptive
from tipoff_peer.protocols.adaptive.shelf import HOLDERS

USERS, ITEMS = 12, 40
ASK = (1, NOTHING, 0, 0, *Card([7], [0]).pack())
"""From a user who likes item 7, and claims to have seen nothing."""

numbers = st.one_of(
    st.integers(-2, USERS + 1),
    st.sampled_from([-(2**31), 2**31 - 1, 2**32 - 1, 0xFFFF00]),
    st.integers(-(2**31), 2**32 - 1),
)
anything = st.lists(numbers, max_size=12).map(tuple)
noted = st.builds(
    lambda note, body: note + body,
    st.tuples(numbers, numbers, numbers.map(lambda about: about & ~0xFE), numbers),
    anything,
)


def mail(sender, kind, data, item=-1):
    return Message(sender, kind, item, data, frozenset())


letters = st.builds(
    mail, st.integers(1, USERS - 1), st.sampled_from(Kind), anything | noted, st.integers(-1, ITEMS)
)


@pytest.mark.parametrize("circles", [[[1, 2, 3]], [list(range(10)), [0, 10]]], ids=["graph", "lists"])
@settings(max_examples=200)
@given(inboxes=st.lists(st.lists(letters, min_size=1, max_size=6), min_size=3, max_size=12))
def test_no_mail_makes_a_peer_fail_or_break_a_rule(circles, inboxes):
    """The agent raises if the protocol does, or if it names a user, an item or a number that cannot be."""
    seat = Seat(Catalogue(1, USERS, ITEMS, tags={item: [item % 3] for item in range(ITEMS)}), 0, 0, circles)
    taste = {item: Verdict.LIKE for item in range(ITEMS) if item % 4}
    agent = Agent(Adaptive, {"reach": 1}, seat, taste, 0, bytearray())
    may_tip, tips = set(seat.neighbours), []
    for tick, inbox in enumerate(inboxes):
        may_tip.update(message.sender for message in inbox if message.kind == Kind.FOLLOW)
        _, sent = agent.step(3 * tick, inbox, [tick], False) or ((), {})
        tips += [(to, message.item) for to in sent for message in sent[to] if message.kind == Kind.TIP]
        assert {to for to, _ in tips} <= may_tip
    assert len(set(tips)) == len(tips)


@pytest.mark.parametrize("data", [(1,), (1, EVERYTHING, 200, 0), (1, EVERYTHING, 0, 2**32 - 1)])
def test_a_tip_with_a_broken_note_is_still_passed_on(data):
    (passed,) = step(peer(), [mail(1, Kind.TIP, data, 7)], likes=bool)[2]
    assert passed.item == 7
    assert 0 < passed.data[HEAT] < 2**31


@pytest.mark.parametrize("user", [0, -5, 10**6])
def test_a_trail_that_names_no_other_user_is_not_passed_on(user):
    (passed,) = step(peer(), [mail(1, Kind.TIP, (*BARE, user, user), 7)], likes=bool)[2]
    assert passed.data[BODY : BODY + 2] == (1, NOBODY)


def test_only_a_follower_can_catch_up():
    ann = peer()
    ann.on_find(7, Verdict.LIKE)
    sent = step(ann, [mail(8, Kind.FOLLOW, ASK), mail(9, Kind.UNFOLLOW, ASK)])
    assert (kinds(sent[8])[Kind.TIP], kinds(sent.get(9, []))[Kind.TIP]) == (1, 0)


def test_an_item_is_handed_to_only_so_many():
    ann = peer()
    ann.on_find(7, Verdict.LIKE)
    answers = (step(ann, [mail(user, Kind.FOLLOW, ASK)]).get(user, []) for user in range(3, 3 + 2 * HOLDERS))
    assert sum(kinds(answer)[Kind.TIP] for answer in answers) == HOLDERS


@pytest.mark.parametrize("card", [Card(range(10**5), [0]), Card([7], [0] * 2**17)], ids=["likes", "filter"])
def test_a_huge_card_is_not_kept(card):
    ann = peer()
    step(ann, [mail(1, Kind.FOLLOW, BARE + card.pack())])
    assert size(ann) < size(peer()) + 20_000


def test_copies_of_an_unread_tip_do_not_pile_up():
    ann, sizes = peer(), []
    for _ in range(2):
        ann.on_messages([tip(1, 7) for _ in range(COPIES)])
        sizes.append(size(ann))
    assert sizes[1] < 1.1 * sizes[0]
