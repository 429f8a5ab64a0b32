"""Word of mouth as anybody would first write it with aiomqtt: one client per user, one publish per tip."""

import asyncio
import socket
import time
from contextlib import AsyncExitStack

import aiomqtt

from tipoff.world import World
from tipoff_broker.address import Address


async def spread(world: World, address: Address, copies: int, qos: int) -> float:
    """Seconds from the first find until this many copies have arrived. Knowing the number is a head start."""
    done, left = asyncio.Event(), copies

    async def listen(user: int, client: aiomqtt.Client, likes: set[int], seen: set[int]) -> None:
        nonlocal left
        async for message in client.messages:
            item = int(message.payload)
            if item in likes and item not in seen:
                seen.add(item)
                await client.publish(f"plain/{user}", item, qos)
            left -= 1
            if not left:
                done.set()

    async with AsyncExitStack() as stack:
        clients, seen, listeners = [], [], []
        for user in range(len(world.users)):
            client = aiomqtt.Client(
                address.host,
                address.port,
                username=address.username,
                password=address.password,
                socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
            )
            await stack.enter_async_context(client)
            if neighbours := world.seat(user).neighbours:
                await client.subscribe([(f"plain/{other}", qos) for other in neighbours])
            clients.append(client)
            seen.append(set())
            listeners.append(
                asyncio.create_task(listen(user, client, set(world.tastes.of(user)), seen[user]))
            )
        started = time.perf_counter()
        for user, item in zip(world.finds.users.tolist(), world.finds.items.tolist(), strict=True):
            if item not in seen[user]:
                seen[user].add(item)
                await clients[user].publish(f"plain/{user}", item, qos)
        await done.wait()
        seconds = time.perf_counter() - started
        for listener in listeners:
            listener.cancel()
        return seconds
