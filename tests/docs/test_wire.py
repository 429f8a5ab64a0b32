"""docs/wire.md is true: it names every field, a real worker plays its example, and its draws are ours."""

import asyncio
import json
import re
import struct
import subprocess
from importlib.metadata import version
from typing import get_args

import pytest

from tests.needs import ROOT, TIPOFF
from tipoff_broker import private
from tipoff_broker.connection import Connection
from tipoff_broker.delivery import Header
from tipoff_broker.orders import ORDER, Assign, Conditions, Noise, Order, PeerSpec, Report
from tipoff_broker.packets import Ask, Packet
from tipoff_peer import draws, rules
from tipoff_peer.protocol import Kind
from tipoff_peer.records import FIELDS, Event

PAGE = (ROOT / "docs" / "wire.md").read_text()
TABLES = {
    heading: [row[2:-1].split(" |") for row in rows.splitlines()]
    for heading, rows in re.findall(r"(?m)^\| (.+?) \|.*\n\|-.*\n((?:\|.*\n)+)", PAGE)
}
"""The cells of each table's rows, by its first heading."""


def names(*cells):
    return set(re.findall(r"`(\w+)`", " ".join(cells)))


def fields(model):
    return set(model.model_fields) - {"kind"}


def documents(text):
    """The JSON values that follow each other in a text."""
    found = []
    while text := text.lstrip():
        value, end = json.JSONDecoder().raw_decode(text)
        found.append(value)
        text = text[end:]
    return found


def example():
    """Each publish's topic, and its packet or else its header and any body."""
    block = re.search(r"(?s)## An example.*?```text\n(.*?)```", PAGE)[1].replace("…", version("tipoff"))
    return [(topic, documents(text)) for topic, text in re.findall(r"(?m)^(\S+)( .*\n(?: .*\n)*)", block)]


@pytest.mark.parametrize(
    ("heading", "model"),
    [
        ("Header", Header),
        ("`assign`", Assign),
        ("Each of `peers`", PeerSpec),
        ("`conditions`", Conditions),
        ("Report", Report),
        ("Packet", Packet),
    ],
)
def test_a_table_names_just_its_models_fields(heading, model):
    assert names(*(row[0] for row in TABLES[heading])) == fields(model)


def test_every_order_is_listed_with_its_fields():
    listed = {kind.strip("`"): names(cell) for kind, cell, *_ in TABLES["`kind`"]}
    assert listed == {
        model.model_fields["kind"].default: set() if model in (Assign, Conditions) else fields(model)
        for model in get_args(Order)
    }


@pytest.mark.parametrize(("start", "model"), [("users", Noise), ("packets", Ask)])
def test_an_inline_example_is_whole(start, model):
    text = re.search(rf'`(\{{"{start}".*?)`', PAGE)[1]
    assert model.model_validate_json(text).model_dump(mode="json") == json.loads(text)


def test_the_examples_orders_are_as_the_harness_writes_them():
    orders = [body for topic, (_, *bodies) in example() if topic == "orders" for body in bodies]
    assert orders
    assert [ORDER.validate_python(order).model_dump(mode="json") for order in orders] == orders


def test_events_kinds_and_the_record_are_ours():
    assert {row[0].strip("`"): int(row[1]) for row in TABLES["Event"]} == {e.name.lower(): e for e in Event}
    assert ", ".join(f"{kind.value} {kind.name.lower()}" for kind in Kind) + "." in PAGE
    assert re.findall(r"(\w+) \(i(\d+)\)", PAGE) == [
        (name, str(8 * struct.calcsize(f"<{code}"))) for name, code in FIELDS.items()
    ]


def test_the_draws_are_ours():
    uses = {
        rules.EXPLORE: lambda stream: rules.explored_item(stream, tick=3, items=2000),
        rules.POLL: lambda stream: rules.polled_user(stream, tick=3, user=7, users=200),
        rules.FORWARD: lambda stream: draws.unit(draws.draw(stream, 3)),
    }
    streams = {purpose: draws.draw(draws.stream_for(1, purpose), 7) for purpose in uses}
    assert {
        purpose.strip("`"): (int(key), int(stream), float(outcome))
        for purpose, key, _, stream, outcome in TABLES["Purpose"]
    } == {purpose: (draws.key(purpose), stream, uses[purpose](stream)) for purpose, stream in streams.items()}


def test_the_pages_constants_give_its_streams():
    first, second, salt = (int(number, 16) for number in re.findall(r"0x\w+", PAGE))
    a, b, c = map(int, re.findall(r"x >> (\d+)", PAGE))

    def mix(x):
        x = (x ^ x >> a) * first % 2**63
        x = (x ^ x >> b) * second % 2**63
        return x ^ x >> c

    def draw(s, i):
        return mix(s ^ mix(i ^ salt))

    for _, key, _, stream, *_ in TABLES["Purpose"]:
        assert draw(draw(int(key), 1), 7) == int(stream)


def test_a_real_worker_plays_the_example(tmp_path):
    broker = private.prepare(tmp_path)
    address = broker.address
    url = f"mqtt://{address.username}:{address.password}@{address.host}:{address.port}"
    processes = [subprocess.Popen(broker.command, stderr=subprocess.DEVNULL)]
    heard, worker, news = [], "", asyncio.Event()

    def start_worker():
        processes.append(subprocess.Popen([*TIPOFF, "worker", "--broker", url, "--once"]))

    def hear(topic, payload):
        nonlocal worker
        parts = documents(payload.decode())
        if topic.endswith("/reports"):
            worker, topic = topic.rsplit("/", 1)
            for report in parts[1:]:
                report.pop("wire", None)
        heard.append((topic, parts))
        news.set()

    async def play():
        harness = Connection(address, "harness", ["tipoff/#"], hear)
        await harness.open(30)
        start_worker()  # Only now, or its first beat would go unheard.
        try:
            for topic, parts in example():
                if topic == "orders":
                    header, *body = map(json.dumps, parts)
                    harness.send(f"{worker}/orders", f"{header}\n{''.join(body)}".encode())
                    continue
                while (topic, parts) not in heard:
                    news.clear()
                    await news.wait()
        except asyncio.CancelledError:
            pytest.fail(f"never heard {topic} {parts}, only {heard}")
        finally:
            await harness.close()

    try:
        asyncio.run(asyncio.wait_for(play(), 60))
        assert processes[1].wait(30) == 0
    finally:
        for process in processes:
            process.kill()
            process.wait()
