"""What the broker, a stranger, a removed friend and a misbehaving friend can and cannot do."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from tests.personal.cast import Person, befriend, links, sync, tipoff, until
from tipoff_peer.personal import intake, mailbox, wire
from tipoff_peer.personal.keys import Card

URL = "https://example.org/confidential"


def head(*letters):
    bodies = [each if isinstance(each, bytes) else json.dumps(each).encode() for each in letters]
    return wire.pack(wire.Header(floor=0, last=len(letters), ack=0), bodies)


def test_a_subscriber_to_everything_sees_no_link_title_name_or_key(people, onlooker):
    ann, bo = people("annabel bonifacio")
    befriend(ann, bo)
    ann("list", "create", "readinggroup")
    ann("list", "invite", "readinggroup", "bonifacio")
    ann("share", URL, "--title", "Unpublished", "--note", "between us", "--tag", "sensitive")
    sync(ann, bo, ann)
    assert bo.urls() == [URL]
    onlooker.look()
    seen = b"".join(topic.encode() + payload for topic, payload in onlooker.seen)
    assert len(seen) > 1000
    words = "example confidential Unpublished between sensitive annabel bonifacio readinggroup"
    keys = [Card.parse(person.card).key for person in (ann, bo)]
    for secret in (*words.encode().split(), *keys, *(key.hex()[:16].encode() for key in keys)):
        assert secret not in seen


def test_a_skip_changes_nothing_on_the_broker(people, onlooker):
    ann, bo, cy = people("ann bo cy")
    befriend(bo, ann, cy)
    ann("share", URL)
    sync(ann, bo, ann, cy)
    before = onlooker.look()
    bo("skip", bo.inbox()[0]["id"])
    sync(bo, ann, cy)
    assert (onlooker.look(), cy.inbox(), bo.inbox()) == (before, [], [])


def test_a_removed_friend_gets_and_gives_nothing_more(people, onlooker):
    ann, bo, cy = people("ann bo cy")
    befriend(ann, bo, cy)
    ann.share_all(links(10))
    bo("share", "https://example.net/before")
    sync(bo, ann)
    ann("remove", "bo")
    ann("share", URL)
    bo("share", "https://example.net/after")
    sync(ann, bo, ann, cy)
    assert (ann.inbox(), bo.inbox(), len(cy.inbox())) == ([], [], 11)
    onlooker.look()
    seal, _ = bo.seal(ann)
    opened = b"".join(seal.open(topic, payload, own=False) or b"" for topic, payload in onlooker.seen)
    assert links(1)[0].encode() in opened
    assert URL.encode() not in opened
    ann("add", bo.card)
    ann("share", "https://example.org/again")
    sync(ann, bo)
    assert bo.urls() == ["https://example.org/again"]


def test_bad_messages_are_dropped_and_counted(people, onlooker):
    ann, bo, stranger = people("ann bo ann")
    befriend(ann, bo)
    (seal, topic), tip = ann.seal(bo), {"kind": "tip", "url": URL}
    bad_letters = [b"\xff", b"[" * 5000, {"kind": "new"}, tip | {"url": "javascript:alert(1)"}]
    bad_letters += [tip | {"title": "x" * 301}, {"kind": "introduction", "card": "tipoff1:x"}]
    cases = [
        (b"junk", {"forged": 1}),
        (os.urandom(200_000), {"oversized": 1}),
        (stranger.seal(bo)[0].close(topic, head(tip)), {"forged": 1}),
        (bo.seal(ann)[0].close(topic, head(tip)), {"forged": 1}),  # The right box, and the wrong signature.
        (seal.close(f"{topic}x", head(tip)), {"forged": 1}),
        (seal.close(topic, b"{}"), {"malformed": 1}),
        (seal.close(topic, head(*[tip] * 9)), {"malformed": 1}),
        (seal.close(topic, wire.pack(wire.Header(floor=0, last=0, ack=2**61), [])), {"malformed": 1}),
        (seal.close(topic, head(*bad_letters)), {"malformed": 6}),
    ]
    for payload, dropped in cases:
        onlooker.publish(topic, payload)
        assert bo.sync()["dropped"] == dropped
    assert bo.inbox() == []
    assert bo.json("status")["dropped"] == {"forged": 4, "malformed": 9, "oversized": 1}
    ann("share", URL)
    sync(ann, bo)
    assert bo.urls() == [URL]


def test_a_replay_is_dropped_and_counted(people, onlooker):
    ann, bo = people("ann bo")
    befriend(ann, bo)
    ann("share", URL)
    ann.sync()
    _, topic = ann.seal(bo)
    old = onlooker.look()[topic]
    sync(bo, ann, bo)
    bo("skip", bo.inbox()[0]["id"])
    onlooker.publish(topic, old)
    assert bo.sync()["dropped"] == {"replayed": 1}
    ann.sync()
    with bo.serving():
        ann("share", "https://example.org/next")
        ann.sync()
        until(bo.inbox)
        onlooker.publish(topic, onlooker.look()[topic])
        until(lambda: bo.json("status")["dropped"]["replayed"] > 1)
    assert bo.urls() == ["https://example.org/next"]


def test_a_flood_buries_nobody_and_its_excess_waits_a_day(people, monkeypatch):
    monkeypatch.setattr(mailbox, "LETTERS_PER_DAY", 1200)
    ann, bo, flood = people("ann bo flood")
    befriend(bo, ann, flood)
    ann.share_all(links(3))
    flood.share_all(links(1250, "example.net"))
    sync(ann, bo, flood)
    assert "postponed" in bo.sync()["dropped"]
    top = bo.json("inbox", "--limit", 6)
    assert ([item["from"] for item in top["items"]].count(["ann"]), top["unread"]) == (3, 1203)
    assert flood.sync()["unacknowledged"] == 50
    tomorrow = mailbox.today() + 1
    monkeypatch.setattr(mailbox, "today", lambda: tomorrow)
    assert bo.sync()["tips"] == 50


def test_a_removed_friends_words_do_not_stay_on_anothers_tip(people):
    ann, bo, rude = people("ann bo rude")
    befriend(bo, ann, rude)
    rude("share", f"{URL}?utm_source=rude", "--title", "Rubbish", "--tag", "rubbish")
    ann("share", URL, "--title", "A paper")
    sync(rude, bo, ann, bo)
    bo("remove", "rude")
    [item] = bo.inbox()
    assert (item["url"], item["title"], item["tags"], item["from"]) == (URL, "A paper", [], ["ann"])


def test_sharing_does_not_send_an_unseen_title_that_a_friend_supplied(people):
    ann, bo, cy = people("ann bo cy")
    befriend(bo, ann, cy)
    ann("share", URL, "--title", "Words in your mouth")
    sync(ann, bo)
    bo("share", URL)
    sync(bo, cy)
    assert cy.inbox()[0]["title"] == URL


def test_letters_that_never_take_effect_do_not_pile_up(people, onlooker, monkeypatch):
    monkeypatch.setattr(intake, "HELD_LETTERS", 3)
    ann, bo = people("ann bo")
    befriend(ann, bo)
    (seal, topic), post = ann.seal(bo), {"kind": "tip", "url": URL, "ref": "no such list"}
    onlooker.publish(topic, seal.close(topic, head(*[post] * 6, post | {"padding": "x" * 100_000})))
    assert bo.sync()["dropped"] == {"oversized": 1, "expired": 3}
    with bo.home() as home:
        assert home.column("SELECT seq FROM held ORDER BY seq") == [4, 5, 6]


@pytest.fixture
def alone(tmp_path):
    return Person(tmp_path / "home", "ann", "mqtt://ann:hunter2@127.0.0.1")


def test_only_the_owner_can_read_the_home(alone):
    with alone.home() as home:
        home.setting("name")
        alone("share", URL)
        paths = [alone.folder, *alone.folder.iterdir()]
        assert {path.stat().st_mode & 0o077 for path in paths} == {0}
        assert len(paths) == 5
    assert "hunter2" not in alone("status", "--json")


@pytest.mark.parametrize("opened", [0, 1], ids=["no room to build it", "no room to open it"])
def test_an_init_that_fails_can_be_tried_again(tmp_path, monkeypatch, opened):
    room = [sqlite3.connect] * opened

    def connect(*arguments, **options):
        if not room:
            raise sqlite3.OperationalError("database or disk is full")
        return room.pop()(*arguments, **options)

    init = ["peer", "--home", tmp_path, "init", "ann", "--broker", "localhost"]
    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect)
        assert "disk is full" in tipoff(*init, code=2)
    assert [path.name for path in tmp_path.iterdir()] == ["format"]
    assert "Created ann" in tipoff(*init)


def test_a_newer_home_is_refused_untouched(alone):
    (alone.folder / "format").write_text("2\n")
    with closing(sqlite3.connect(alone.folder / "peer.sqlite")) as db:
        db.execute("DROP TABLE tips")

    def contents():
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in alone.folder.iterdir()}

    before = contents()
    for command in (["inbox"], ["share", URL], ["sync"], ["serve"], ["init", "bo", "--broker", "localhost"]):
        assert "format '2'" in alone(*command, code=2)
    assert contents() == before


def test_bad_input_gets_a_message(alone, tmp_path):
    other = Person(tmp_path / "other", "bo", "localhost")
    for arguments, cause in [
        (["init", "bo", "--broker", "localhost"], "already a peer"),
        (["init", "b\x1bo", "--broker", "localhost"], "printable"),
        (["add", alone.card], "your own card"),
        (["add", other.card[:-4]], "damaged"),
        (["add", "tipoff1:é"], "damaged"),
        (["add", "hello"], "one line"),
        (["like", "7"], "no item"),
        (["skip", "9" * 30], "no item"),
        (["remove", "bo"], "nobody called"),
        (["share", "file:///notes.txt"], "not an http"),
        (["share", URL, "--title", "\udcff"], "Unicode"),
        (["share", URL, "--list", "papers"], "a list called"),
        (["feed", "add", "ftp://example.org/feed"], "not an http"),
        (["set-broker", "http://example.org"], "must have the form"),
    ]:
        assert cause in alone(*arguments, code=2)
    (other.folder / "peer.sqlite").write_text("not a database" * 100)
    assert "cannot use the peer" in other("inbox", code=2)
    other.folder = tmp_path / "nowhere"
    assert "no peer" in other("inbox", code=2)
    assert not other.folder.exists()
