"""A connection notices that its link broke, however it broke, and says why it cannot be made."""

import asyncio
import socket
import struct

import pytest
import uvloop

from tipoff_broker.address import Address
from tipoff_broker.connection import Connection
from tipoff_broker.errors import InputError

CONNACK, PUBLISH = b"\x20\x02\x00\x00", b"\x30\x04\x00\x01tx"
NOT_AUTHORIZED = b"\x20\x02\x00\x05"


def test_a_reset_behind_unread_packets_is_noticed():
    async def main():
        loop, heard = asyncio.get_running_loop(), []
        with socket.create_server(("127.0.0.1", 0)) as server:
            server.setblocking(False)
            connection = Connection(
                Address(*server.getsockname()), "c", [], lambda *message: heard.append(message)
            )
            connection.start()
            link, _ = await loop.sock_accept(server)
            link.send(CONNACK)
            await connection.connected.wait()
            link.send(PUBLISH * 5)
            link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            link.close()
            again, _ = await asyncio.wait_for(loop.sock_accept(server), 10)
            again.close()
            await connection.close()
        return heard

    assert uvloop.run(main()) == [("t", b"x")] * 5


def test_a_broker_that_starts_late_and_then_refuses_is_blamed_for_the_refusal():
    async def main():
        answers = iter([b""])

        async def greet(reader, writer):
            await reader.read(1000)
            writer.write(next(answers, NOT_AUTHORIZED))
            writer.close()

        async with await asyncio.start_server(greet, "127.0.0.1") as server:
            await Connection(Address(*server.sockets[0].getsockname()), "c", [], print).open(1)

    with pytest.raises(InputError, match="Not authorized"):
        uvloop.run(main())


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("mqtt://ann:hunter/2@127.0.0.1", "%2F"),
        ("mqtt://:hunter2@127.0.0.1", "USER"),
        (f"mqtt://ann:{'hunter2' * 10_000}@127.0.0.1", "65,535 bytes"),
        ("mqtts://127.0.0.1?ca=~no-such-user/ca.pem", "cannot use the certificates"),
    ],
    ids=["slash", "no name", "too long", "no such home"],
)
def test_an_address_that_cannot_work_is_refused_without_its_password(url, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        assert Address.parse(url).tls_context
    assert "hunter" not in str(refusal.value)
