"""A deployment's accounts and access rules, on a real Mosquitto."""

import asyncio
import subprocess

import pytest

from tests import needs
from tipoff.docker import accounts, broker, logins
from tipoff_broker import private
from tipoff_broker.address import Address
from tipoff_broker.connection import Connection
from tipoff_broker.errors import InputError
from tipoff_broker.topics import PLANNER, GameTopics, PeerTopics, PoolTopics

SECRET = "of the deployment"
PEERS, GAME, POOL = PeerTopics("run"), GameTopics("run"), PoolTopics("pool")
CLIENTS = {
    "harness": "harness",
    "peer-1.a": "worker-1",
    "peer-2.b": "worker-2",
    "peer-2.c": "worker-3",  # It gives another container's name.
    "planner.d": "planner",
    "ann": "peer-0",
    "bo": "peer-1",
    "cy": "peer-2",
}
PASSWORDS = accounts.passwords(SECRET, peers=4)
EVERY_PEER = {"ann", "bo", "cy"}
ROUTES = {
    PEERS.own(0): ("ann", EVERY_PEER),
    PEERS.on_list(1, 4): ("bo", EVERY_PEER),
    PEERS.mail(0, 1): ("ann", {"bo"}),
    PEERS.ask(1, 2): ("bo", {"cy"}),
    GAME.own(2): ("cy", EVERY_PEER),
    GAME.mail(PLANNER, 1): ("planner.d", {"bo"}),
    GAME.mail(1, PLANNER): ("bo", {"planner.d"}),
    PoolTopics("pool", "planner").orders("planner.d"): ("harness", {"planner.d"}),
    POOL.orders("peer-1.a"): ("harness", {"peer-1.a"}),
    POOL.reports("peer-2.b"): ("peer-2.b", {"harness"}),
    POOL.orders("peer-2.c"): ("harness", {"peer-2.b"}),
    POOL.reports("peer-2.c"): ("peer-2.b", {"harness"}),
    accounts.HEARTBEAT: ("harness", set(CLIENTS)),
}
"""For each topic, the only client that may publish there, and all who may hear it."""


@pytest.fixture
def port(tmp_path):
    port = private.free_port()
    settings = broker.configure(tmp_path, f"{port} 127.0.0.1", SECRET, peers=3)
    with subprocess.Popen([needs.mosquitto(), "-c", settings]) as process:
        yield port
        process.kill()


async def connect(port, client, account, password, hear=lambda topic, payload: None, patience=0):
    connection = Connection(
        Address("127.0.0.1", port, username=account, password=password), client, ["#"], hear
    )
    await connection.open(patience)
    return connection


def test_each_topic_has_one_writer_and_only_its_readers(port):
    async def exchange():
        heard, connections, finished = set(), {}, asyncio.Queue()

        def listener(client):
            return lambda topic, payload: (
                finished.put_nowait(client)
                if payload == b"end"
                else heard.add((topic, payload.decode(), client))
            )

        for client, account in CLIENTS.items():
            connections[client] = await connect(
                port, client, account, PASSWORDS[account], listener(client), 30
            )
        for client, connection in connections.items():
            for topic in ROUTES:
                assert await connection.deliver(topic, client.encode())
        await connections["harness"].deliver(accounts.HEARTBEAT, b"end")
        for _ in CLIENTS:
            await finished.get()
        await asyncio.gather(*(connection.close() for connection in connections.values()))
        return heard

    allowed = {(topic, writer, reader) for topic, (writer, readers) in ROUTES.items() for reader in readers}
    assert asyncio.run(exchange()) == allowed


@pytest.mark.parametrize(
    ("account", "password"),
    [
        (None, None),
        ("peer-0", PASSWORDS["peer-1"]),
        ("peer-3", PASSWORDS["peer-3"]),
        ("worker-1", PASSWORDS["worker-2"]),
        ("harness", PASSWORDS["worker-1"]),
    ],
)
def test_nobody_gets_in_without_an_account_and_its_password(port, account, password):
    async def knock():
        await (await connect(port, "first", "harness", SECRET, patience=30)).close()
        with pytest.raises(InputError, match=r"(?i)not authori[sz]ed"):
            await connect(port, "second", account, password)

    asyncio.run(knock())


@pytest.mark.parametrize(
    ("name", "slot"),
    [
        ("tipoff-peer-12.tipoff_default", "peer-12"),
        ("tipoff_peer_3.tipoff_default", "peer-3"),
        ("tipoff-77_peer.3.x1y2.tipoff-77_default", "peer-3"),
        ("my-peer-3-harness-1.my-peer-3_default", "harness"),
        ("my-harness-1-peer-2.my-harness-1_default", "peer-2"),
        ("tipoff-harness-run-0a1b.tipoff_default", "harness"),
        ("tipoff-planner-1.tipoff_default", "planner"),
        ("tipoff-peer-501.tipoff_default", None),
        ("tipoff-broker-1.tipoff_default", None),
        ("172.18.0.1", None),
    ],
)
def test_a_container_is_known_by_its_name(name, slot):
    assert logins.slot_of(name) == slot
