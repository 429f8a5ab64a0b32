"""The local model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipoff_peer.protocols.adaptive.model import CAPACITY, WINDOW, Model

names = st.lists(st.sampled_from("abcde"), unique=True)


def taught(*lessons):
    model = Model()
    for senders, tags, liked, times in lessons:
        for _ in range(times):
            model.learn(senders, tags, liked)
    return model


def test_a_good_sender_outranks_an_unknown_one_who_outranks_a_noisy_one():
    model = taught((["ann"], [], True, 8), (["ann"], [], False, 2), (["bo"], [], False, 10))
    assert model.score(["ann"]) > model.score(["cy"]) > model.score(["bo"])
    assert model.chances(["ann", "cy"]) == pytest.approx([model.score(["ann"]), model.score(["cy"])])


def test_tags_tell_one_senders_tips_apart():
    model = taught((["ann"], ["jazz"], True, 6), (["ann"], ["golf"], False, 6), (["ann"], ["new"], True, 1))
    assert model.score(["ann"], ["jazz"]) > model.score(["ann"]) > model.score(["ann"], ["golf"])
    assert {each.name for each in model.telling_tags(5)} == {"jazz", "golf"}


def test_the_evidence_gives_the_counts_behind_a_score():
    model = taught((["ann"], [], True, 8), (["ann"], [], False, 2), (["bo"], ["golf"], False, 3))
    evidence = model.evidence(["cy", "ann"], ["golf"])
    assert {(e.about, e.name, e.liked, e.tried, e.weight > 0) for e in evidence} == {
        ("sender", "ann", 8, 10, True),
        ("tag", "golf", 0, 3, False),
    }


def test_it_follows_a_change_of_taste():
    model = taught((["ann"], [], True, 500), (["bo"], [], False, 500))
    for _ in range(WINDOW):
        model.learn(["ann"], [], False)
        model.learn(["bo"], [], True)
    assert (model.record("ann"), model.record("bo")) == ((0, WINDOW), (WINDOW, WINDOW))


def test_the_sender_longest_out_of_use_is_forgotten():
    model = Model()
    for stranger in range(CAPACITY):
        model.learn(["ann", stranger], [], True)
    assert (model.record(0), model.record(1), model.record("ann")) == ((0, 0), (1, 1), (WINDOW, WINDOW))


def test_hearsay_counts_only_while_it_is_the_longer_record():
    model = taught((["ann"], [], False, 5))
    model.assume("ann", 4, 4)
    model.assume("bo", 200, 300)
    assert (model.record("ann"), model.record("bo")) == ((0, 5), (20, 30))


@given(st.lists(st.tuples(names, names, st.booleans(), st.integers(1, 40)), max_size=8), names, names)
def test_a_score_is_a_chance_whatever_the_order_of_its_names(lessons, senders, tags):
    model = taught(*lessons)
    assert 0 < model.score(senders, tags) == model.score(senders[::-1], tags[::-1]) < 1
