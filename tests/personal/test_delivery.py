"""Nothing is lost or shown twice, whoever is away and whatever is killed."""

import asyncio
import itertools
import random
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.needs import cli
from tests.personal.cast import befriend, links, sync, until
from tipoff_broker.connection import Connection
from tipoff_peer.personal import exchange, intake, mailbox, session

URL = "https://example.org/paper"
any_broker = pytest.mark.parametrize("broker", ["", "amqtt"], ids=["mosquitto", "amqtt"], indirect=True)


def test_the_third_in_a_line_hears_only_after_the_second_likes(people):
    ann, bo, cy = people("ann bo cy")
    befriend(bo, ann, cy)
    with ann.serving(), bo.serving(), cy.serving():
        assert cli("peer", "--home", ann.folder, "share", URL, "--title", "A paper").returncode == 0
        [item] = until(bo.inbox)
        assert (item["url"], item["title"], item["from"]) == (URL, "A paper", ["ann"])
        bo("share", "https://example.org/later")  # It would come behind anything that bo had passed on.
        assert until(cy.urls) == ["https://example.org/later"]
        bo("like", item["id"])
        until(lambda: len(cy.inbox()) == 2)
    assert {item["url"]: item["from"] for item in cy.inbox()}[URL] == ["bo"]
    assert bo.inbox() == []


@any_broker
def test_two_who_are_never_online_together(people, onlooker):
    ann, bo = people("ann bo")
    ann("add", bo.card)
    ann.share_all(links(30)[:13])
    ann.sync()
    ann.share_all(links(30)[13:])
    assert ann.sync()["unacknowledged"] == 30
    bo("add", ann.card)
    assert bo.sync()["tips"] == 30
    assert (bo.sync()["tips"], bo.urls()) == (0, links(30))
    assert ann.sync()["unacknowledged"] == 0
    assert [len(payload) < 500 for payload in onlooker.look().values()] == [True, True]
    assert ann.json("status")["dropped"] == bo.json("status")["dropped"] == {}


@any_broker
def test_senders_make_good_what_a_killed_broker_lost(people, broker):
    ann, bo = people("ann bo")
    befriend(ann, bo)
    ann.share_all(links(20)[:19])
    ann.sync()
    with broker.killed():
        ann("share", links(20)[19])
        assert "goes out at a later sync" in ann("sync", code=2)
    assert bo.sync()["tips"] == 0
    sync(ann, bo)
    assert bo.urls() == links(20)
    with broker.killed():  # Now the acknowledgement is lost, and everything comes again.
        bo("skip", bo.inbox()[0]["id"])
    assert "lost messages from ann" in bo("sync")
    sync(ann)
    assert bo.sync()["complete"]
    assert (len(bo.inbox()), ann.sync()["unacknowledged"]) == (19, 0)


def test_a_serving_peer_repairs_the_broker_by_itself(people, broker):
    ann, bo = people("ann bo")
    with ann.serving():
        befriend(ann, bo)
        ann("share", URL)
        ann.sync()
        with broker.killed():
            pass
        until(lambda: bo.sync()["tips"])
        until(lambda: not ann.json("status")["unacknowledged"])
    assert bo.urls() == [URL]


def test_a_peer_that_stays_puts_back_what_the_broker_forgets_in_silence(people, onlooker, monkeypatch):
    """An expiry reaches no subscriber. Here the messages are cleared, and the peer is deaf to that."""
    ann, bo = people("ann bo")
    befriend(ann, bo)
    ann.share_all(links(20))

    def deaf(address, name, filters, on_message):
        return Connection(address, name, filters, lambda topic, data: data and on_message(topic, data))

    def forget_and_wait():
        for topic in onlooker.look():
            onlooker.publish(topic, b"")
        until(lambda: len(onlooker.look()) == 3)

    async def stay():
        with ann.home() as home:
            settled = asyncio.Event()
            staying = asyncio.create_task(exchange.stay(home, lambda _: settled.set()))
            await settled.wait()
            await asyncio.to_thread(forget_and_wait)
            staying.cancel()
            await asyncio.wait([staying])

    with monkeypatch.context() as patch:
        patch.setattr(session, "Connection", deaf)
        patch.setattr(exchange, "REVIEW_SECONDS", 0.5)
        patch.setattr(exchange, "REVIEW_BYTES_A_SECOND", 10_000)
        asyncio.run(stay())
    assert (bo.sync()["tips"], bo.urls()) == (20, links(20))


def test_sigkill_in_the_middle_of_an_exchange(people, broker):
    ann, bo = people("ann bo")
    befriend(ann, bo)
    ann.share_all(links(1500))

    @contextmanager
    def caught(person, progress):
        """A `sync` that has got this far, and is killed on leaving."""
        with (
            subprocess.Popen(person.command("sync"), stdout=subprocess.DEVNULL) as process,
            person.home() as home,
        ):
            until(lambda: process.poll() is not None or home.value(progress), pause=0.002)
            yield
            process.kill()

    with caught(ann, "SELECT sent FROM contacts"), broker.killed():
        pass
    ann.sync()
    for progress in ("SELECT received FROM contacts", "SELECT 1 FROM items"):
        with caught(bo, progress):
            pass
    with caught(ann, "SELECT count(*) < 1500 FROM outbox"):
        pass
    sync(ann, bo)
    assert bo.urls() == links(1500)


def test_a_backlog_beyond_the_window_waits_in_the_outbox(people, monkeypatch):
    monkeypatch.setattr(mailbox, "WINDOW", 130)
    ann, bo = people("ann bo")
    befriend(ann, bo)
    ann.share_all(links(140))
    ann.sync()
    assert bo.sync()["tips"] == 130
    sync(ann, bo)
    assert bo.urls() == links(140)


def test_a_missing_page_is_waited_for_and_hides_nothing_else(people, onlooker):
    ann, bo = people("ann bo")
    befriend(ann, bo)
    ann.share_all(links(20))
    ann.sync()
    onlooker.publish(next(topic for topic in onlooker.look() if topic.endswith("/page/0")), b"")
    assert {"tips": 12, "complete": False}.items() <= bo.sync().items()
    assert ann.sync()["unacknowledged"] == 20
    assert (bo.sync()["tips"], bo.urls()) == (8, links(20))


def test_a_home_restored_from_a_backup_is_still_heard(people, tmp_path):
    ann, bo = people("ann bo")
    befriend(ann, bo)
    shutil.copytree(ann.folder, tmp_path / "backup")
    ann.share_all(links(3))
    bo.share_all(links(2, "example.net"))
    sync(ann, bo, ann, bo)
    ann.folder = tmp_path / "backup"
    ann("share", URL)
    bo("share", "https://example.net/new")
    sync(bo, ann, bo, ann)
    assert (bo.urls(), ann.urls()) == ([*links(3), URL], ["https://example.net/new"])
    assert bo.sync()["unacknowledged"] == 0


def test_the_longest_tips_fit_a_message(people):
    ann, bo = people("ann bo")
    befriend(ann, bo)
    urls = [url.ljust(3000, '"') for url in links(8)]
    ann.share_all(urls, title="\x01" * 300, note="\x01" * 1000, tags=["😀" * 31 + str(n) for n in range(8)])
    sync(ann, bo)
    assert bo.urls() == urls


def test_a_verdict_can_change_and_nobody_is_told_twice(people):
    ann, bo, cy, di = people("ann bo cy di")
    befriend(bo, ann, cy)
    ann("share", URL, "--note", "for bo only", "--tag", "Machine Learning")
    sync(ann, bo)
    [item] = bo.inbox()
    assert item["notes"] == [{"from": "ann", "text": "for bo only"}]
    bo("skip", item["id"])
    assert "1 person" in bo("like", item["id"], "--note", "from bo")
    assert "nobody" in bo("like", item["id"])
    befriend(bo, di)
    assert "1 person" in bo("share", URL)
    sync(bo, ann, cy, di)
    [passed] = cy.inbox()
    assert (passed["notes"], passed["tags"]) == ([{"from": "bo", "text": "from bo"}], ["machine-learning"])
    assert (ann.json("likes")["items"][0]["from"], di.urls()) == ([], [URL])


@pytest.mark.parametrize("seed", range(3))
def test_whatever_the_broker_loses_or_brings_back_each_tip_shows_once(people, onlooker, seed):
    dice, (ann, bo), shared, read = random.Random(seed), people("ann bo"), [], []
    befriend(ann, bo)
    for step in range(25):
        new = links(dice.randrange(12), f"{step}.example.org")
        ann.share_all(new)
        shared += new
        dice.choice((ann, bo)).sync()
        for item in bo.inbox()[:2]:
            read.append(item["url"])
            bo("skip", item["id"])
        onlooker.look()
        topic, payload = dice.choice([seen for seen in onlooker.seen if "/marker/" not in seen[0]])
        onlooker.publish(topic, dice.choice((payload, payload, b"", payload[:-1])))
    sync(ann, bo, ann)
    assert sorted(read + bo.urls()) == sorted(shared)
    assert (ann.sync()["unacknowledged"], len(onlooker.look())) == (0, 2)


@pytest.mark.parametrize(
    ("broker", "cause"),
    [("message_size_limit 400", "does not keep"), ("acl_file {}/acl", "passes nothing on")],
    indirect=["broker"],
)
def test_a_broker_that_silently_discards_is_not_taken_for_success(people, cause, monkeypatch):
    if cause == "passes nothing on":
        monkeypatch.setattr(session, "PATIENCE_SECONDS", 0.5)
    ann, bo = people("ann bo")
    befriend(ann, bo)
    ann("share", URL, "--title", "x" * 300)
    assert cause in ann("sync", code=2)


def test_a_broker_that_passes_tips_on_and_keeps_none_is_not_taken_for_success(people, monkeypatch):
    ann, bo = people("ann bo")
    befriend(ann, bo)
    ann("share", URL)
    deliver = Connection.deliver
    monkeypatch.setattr(Connection, "deliver", lambda *message, retain: deliver(*message))
    assert "does not keep" in ann("sync", code=2)


def test_a_withdrawn_tip_can_be_shared_again_with_its_title(people):
    ann, bo = people("ann bo")
    befriend(ann, bo)
    ann("share", URL, "--title", "A paper", "--tag", "ml")
    ann("remove", "bo")
    ann("add", bo.card)
    assert "1 person" in ann("share", URL)
    sync(ann, bo)
    assert [(item["title"], item["tags"]) for item in bo.inbox()] == [("A paper", ["ml"])]


def test_a_skip_takes_back_a_like_that_has_not_gone_out(people):
    ann, bo, cy = people("ann bo cy")
    befriend(bo, ann, cy)
    ann("share", URL)
    sync(ann, bo)
    item = bo.inbox()[0]["id"]
    bo("like", item)
    assert bo("skip", item) == "Skipped. Nobody is told.\n"
    sync(bo, cy)
    assert cy.inbox() == []
    bo("like", item)
    sync(bo, cy)
    assert "already gone to 1 person" in bo("skip", item)
    assert cy.urls() == [URL]


def test_tips_stored_just_before_a_kill_outlast_a_long_absence(people, monkeypatch):
    ann, bo = people("ann bo")
    befriend(ann, bo)
    ann("share", URL)
    ann.sync()
    with monkeypatch.context() as patch:
        patch.setattr(intake.Intake, "release", lambda *_, **__: sys.exit(9))
        with pytest.raises(SystemExit), bo.home() as home:
            asyncio.run(exchange.sync(home))
    monkeypatch.setattr(intake, "HELD_DAYS", 0)
    assert (bo.sync()["tips"], bo.urls()) == (1, [URL])


def test_pages_that_the_broker_drops_on_the_way_are_asked_for_by_name(people, monkeypatch):
    """The newer Mosquittos cut a long answer short. Here each connection loses all but three pages."""
    ann, bo = people("ann bo")
    befriend(ann, bo)
    ann.share_all(links(100))
    ann.sync()

    def lossy(address, name, filters, on_message):
        pages = itertools.count()

        def deliver(topic, payload):
            if "/page/" not in topic or next(pages) < 3:
                on_message(topic, payload)

        return Connection(address, name, filters, deliver)

    monkeypatch.setattr(session, "Connection", lossy)
    assert {"tips": 100, "complete": True}.items() <= bo.sync().items()
    assert bo.urls() == links(100)
