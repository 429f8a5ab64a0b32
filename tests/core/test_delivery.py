"""End-to-end delivery over a link that loses, repeats and reorders."""

import random

from hypothesis import given
from hypothesis import strategies as st

from tipoff_broker.delivery import Line, Series, read_frame


@given(st.lists(st.integers(1, 30)))
def test_a_series_knows_what_came_and_names_each_gap_once(arrivals):
    series, seen, named = Series(), set(), []
    for seq in arrivals:
        assert (seq in series) == (seq in seen)
        if seq not in seen:
            named += series.add(seq)
            seen.add(seq)
    assert len(named) == len(set(named))
    assert set(named) | seen == set(range(1, max(seen, default=0) + 1))


@given(st.lists(st.binary(min_size=1, max_size=12), max_size=12), st.integers(0, 10**6))
def test_a_line_delivers_everything_once_and_in_order(messages, seed):
    rng, flying, received = random.Random(seed), [], ([], [])
    ends = [Line(lambda frame, to=to: flying.append((to, frame)), "run") for to in (1, 0)]
    for end in ends:
        end.FRAME_BYTES = 5
        for message in messages:
            end.post(message)
    for loss in (0.5, 0.5, 0.2, 0):
        for end in ends:
            end.beat()
        while flying:
            to, frame = flying.pop(rng.randrange(min(3, len(flying))) if loss else 0)
            for _ in range(0 if rng.random() < loss else 1 + (rng.random() < loss / 4)):
                if message := ends[to].receive(*read_frame(frame)):
                    received[to].append(message)
    assert received == (messages, messages)
