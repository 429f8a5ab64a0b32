"""Each check catches a planted bug."""

import pytest

import tipoff
from tests.cluster.schedules import schedule
from tests.core.worlds import STREAM
from tipoff.pacing.post import Post


def broken(scenario):
    result = tipoff.run(scenario, on="sim")
    names = {check["name"] for check in result.summary["checks"] if check["violations"]}
    assert result.verdict == ("invalid" if names else "valid")
    return names


@pytest.mark.parametrize(
    ("protocol", "check"),
    [
        ("TriesTwice", "tries-once"),
        ("Peeks", "tries-what-it-was-told"),
        ("AnnouncesTwice", "announces-once"),
        ("AnnouncesTwoWays", "announces-once"),
        ("TipsStrangers", "neighbours-only"),
        ("RepliesUnasked", "neighbours-only"),
    ],
)
def test_a_faulty_protocol_is_caught(protocol, check):
    assert broken(STREAM | {"protocol": {"kind": f"tests.cluster.plugins:{protocol}"}}) == {check}


@pytest.mark.parametrize(("copies", "check"), [(0, "nothing-missing"), (2, "receipt-has-send")])
def test_a_post_that_loses_or_repeats_mail_is_caught(monkeypatch, copies, check):
    tell = Post.tell
    monkeypatch.setattr(
        Post, "tell", lambda post, sender, tips: tell(post, sender, tips * (copies if sender == 0 else 1))
    )
    assert broken(STREAM) == {check}


def test_200_random_fault_schedules_end_valid():
    assert [seed for seed in range(200) if broken(schedule(seed))] == []


def test_without_repair_the_random_schedules_fail(monkeypatch):
    hold = Post.hold_blocked

    def forget(post):
        hold(post)
        post.held.clear()

    monkeypatch.setattr(Post, "hold_blocked", forget)
    assert sum(broken(schedule(seed)) == {"nothing-missing"} for seed in range(40)) > 10
