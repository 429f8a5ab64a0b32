import asyncio
import http.client
import json
import queue
import re
import subprocess
import threading
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.needs import TIPOFF
from tests.report.runs import stream
from tipoff.report.canvas import PAPER
from tipoff.report.watch import watching
from tipoff_broker.errors import InputError


@pytest.fixture
def watched():
    """The server on its own thread, over a stand-in cluster that simulates whatever was injected."""
    cluster = SimpleNamespace(orders=[], snapshots=0, end=threading.Event())
    address = queue.Queue()

    def snapshot():
        cluster.snapshots += 1
        faults = [
            {"kind": kind, "users": [user], "at_tick": i} for i, (kind, user) in enumerate(cluster.orders)
        ]
        return stream(20, faults)

    def inject(action, user):
        if user == "13":
            raise InputError("13 is special")
        cluster.orders.append((action, user))

    async def serve():
        async with watching(snapshot, inject) as url:
            address.put(url)
            await asyncio.to_thread(cluster.end.wait)

    cluster.thread = threading.Thread(target=lambda: asyncio.run(serve()))
    cluster.thread.start()
    cluster.url = address.get(timeout=60)
    cluster.origin = f"http://{urlsplit(cluster.url).netloc}"
    yield cluster
    cluster.end.set()
    cluster.thread.join()


def ask(url, body=None, **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    try:
        connection.request("GET" if body is None else "POST", parts.path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def kill_and_restart(tab, row):
    dot = tab.locator(".users circle").nth(row)
    dot.click()
    expect(dot).to_have_attribute("fill", PAPER, timeout=60_000)
    dot.click()
    expect(dot).not_to_have_attribute("fill", PAPER, timeout=60_000)


KILL = json.dumps({"action": "kill", "row": 3})


def test_clicking_a_peer_kills_it_and_clicking_again_restarts_it(tab, watched):
    tab.goto(watched.url)
    assert tab.inner_text(".verdict") == "running"
    kill_and_restart(tab, 3)
    assert watched.orders == [("kill", "3"), ("restart", "3")]
    watched.end.set()
    expect(tab.locator(".status")).to_contain_text("The run", timeout=60_000)
    assert tab.inner_text(".verdict") == "stopped"


def test_an_update_keeps_the_chosen_item_and_tick(tab, watched):
    tab.goto(watched.url)
    tab.select_option(".replay select", label="4")
    tab.fill(".replay input", "1")
    tick = tab.inner_text(".replay output").partition(":")[0]
    watched.orders.append(("kill", "19"))
    tab.wait_for_selector("h2:text('Faults')")
    assert tab.input_value(".replay select") == "4"
    assert tab.inner_text(".replay output").partition(":")[0] == tick


def test_only_its_own_page_can_read_or_act(watched):
    url, origin = watched.url, watched.origin
    assert origin.startswith("http://127.0.0.1:")
    refused = [
        ask(f"{origin}/"),
        ask(f"{origin}/wrong/"),
        ask(f"{origin}/%C3%A9/update"),
        ask(url, Host="rebound.example"),
        ask(f"{url}update", Origin="http://other.example"),
        ask(f"{origin}/wrong/inject", KILL, Origin=origin),
        ask(f"{url}inject", KILL),
        ask(f"{url}inject", KILL, Origin="null"),
        ask(f"{url}inject", KILL, Origin="http://127.0.0.1:1"),
        ask(f"{url}inject", KILL, Origin=origin, Host="rebound.example"),
    ]
    assert {status for status, _ in refused} == {403}
    assert (watched.orders, watched.snapshots) == ([], 0)
    assert ask(f"{url}inject", KILL, Origin=origin) == (200, "Asked to kill 3.")


def test_bad_orders_change_nothing(watched):
    orders = [("pause", 1), ("kill", -1), ("kill", 20), ("kill", "1"), ("kill", 13)]
    for body in ["", "[]", *(json.dumps({"action": action, "row": row}) for action, row in orders)]:
        assert ask(f"{watched.url}inject", body, Origin=watched.origin)[0] == 400
    assert ask(f"{watched.url}inject", " " * 5000, Origin=watched.origin)[0] == 413
    assert watched.orders == []


def test_many_tabs_share_one_snapshot(watched, monkeypatch):
    monkeypatch.setattr("tipoff.report.watch.LEAST_PAUSE_SECONDS", 3600)
    assert {ask(watched.url)[0] for _ in range(5)} == {200}
    assert watched.snapshots == 1


def test_a_click_kills_and_restarts_a_peer_of_a_real_cluster(tab, tmp_path):
    # Far more items than the test waits for: it stops the run itself.
    settings = ["network.users=12", "tastes.items=5000", "cluster.tick_ms=100", "cluster.peers_per_process=6"]
    command = [
        *TIPOFF,
        "run",
        "--watch",
        "--json",
        "--out",
        tmp_path,
        *(f"--set={each}" for each in settings),
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        try:
            tab.goto(next(url[0] for line in run.stderr if (url := re.search(r"http://\S+", line))))
            kill_and_restart(tab, 3)
        finally:
            run.terminate()
            output = run.communicate(timeout=120)[0]
    faults = [(fault["kind"], fault["origin"], fault["users"]) for fault in json.loads(output)["faults"]]
    assert faults == [("kill", "by hand", ["3"]), ("restart", "by hand", ["3"])]
    expect(tab.locator(".verdict")).to_have_text("stopped", timeout=60_000)
