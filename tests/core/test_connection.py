"""A connection notices that its link broke, however it broke."""

import asyncio
import socket
import struct

import uvloop

from tipoff_broker.address import Address
from tipoff_broker.connection import Connection

CONNACK, PUBLISH = b"\x20\x02\x00\x00", b"\x30\x04\x00\x01tx"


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
