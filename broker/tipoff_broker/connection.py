"""One MQTT 3.1.1 connection that comes back by itself. The only module that knows aiomqtt."""

import asyncio
import contextlib
import logging
import socket
from collections.abc import Callable, Iterable
from typing import Any

import aiomqtt

from tipoff_broker.address import Address
from tipoff_broker.errors import InputError

_FIRST_RETRY_SECONDS = 0.05
_FILTERS_PER_SUBSCRIBE = 500
_PING_CHECK_SECONDS = 10
"""A ping is due after 60 s of silence, and a broker waits for it until 90 s."""
_REFUSED_LOGIN = (134, 135)
"""paho's numbers for the CONNACK codes 4 and 5."""
_NO_NAGLE = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
_QUIET = logging.Logger("mqtt", logging.CRITICAL)


class LoginRefused(InputError):
    """The broker does not accept the name and password."""


class Connection:
    """Nothing here promises delivery. What is sent while the link is down, or lost with it, is gone."""

    def __init__(
        self,
        address: Address,
        client_id: str,
        filters: Iterable[str],
        on_message: Callable[[str, bytes], None],
        on_connect: Callable[[], None] | None = None,
        *,
        will: str | None = None,
        longest_retry_seconds: float = 0.5,
    ) -> None:
        """`on_connect` follows every connection, once subscribed. `will` is a topic for last words."""
        self.connected = asyncio.Event()
        self.connections = 0
        self._address, self._client_id, self._filters = address, client_id, list(filters)
        self._on_message, self._on_connect = on_message, on_connect
        self._will, self._longest_retry = will, longest_retry_seconds
        self._client: aiomqtt.Client | None = None
        self._task: asyncio.Task[None] | None = None
        self._tried = asyncio.Event()
        self._trouble: tuple[type[InputError], str] = InputError, ""
        """Why the latest attempt failed. The exception itself would keep its client alive."""
        self._closing = False
        self._handshaking = False

    def start(self) -> None:
        """Connect in the background, and keep trying until closed."""
        self._task = asyncio.create_task(self._stay_connected())

    async def open(self, patience_seconds: float = 0) -> None:
        """`start`, and wait until subscribed. After a first failure, try on for `patience_seconds`."""
        self.start()
        await self._tried.wait()
        if not self.connections:
            try:
                await asyncio.wait_for(self.connected.wait(), patience_seconds)
            except TimeoutError:
                failure, trouble = self._trouble  # Closing may break an attempt under way.
                await self.close()
                raise failure(f"cannot use the broker at {self._address}: {trouble}") from None

    def send(self, topic: str, payload: bytes) -> bool:
        """Queue a publish at QoS 0. False if the link is down."""
        if self._client is None or not self.connected.is_set():
            return False
        # aiomqtt's own publish costs a task and a timer each time, to learn only that the bytes were written.
        return not _paho(self._client).publish(topic, payload).rc

    async def deliver(self, topic: str, payload: bytes, *, retain: bool = False) -> bool:
        """Publish at QoS 1. True once the broker has acknowledged it, False if the link fails first."""
        if self._client is None or not self.connected.is_set():
            return False
        _paho(self._client).on_publish = self._client._on_publish
        try:
            await _unless_lost(self._client, self._client.publish(topic, payload, qos=1, retain=retain))
        except aiomqtt.MqttError:
            return False
        return True

    def sever(self) -> None:
        """Break the socket with no goodbye, as a crash or a cut cable would. It reconnects unless closing."""
        self.connected.clear()
        if self._client is not None and (sock := _paho(self._client).socket()) is not None:
            with contextlib.suppress(OSError):
                sock.shutdown(socket.SHUT_RDWR)

    async def close(self, *, abruptly: bool = False) -> None:
        self._closing = True
        if abruptly or self._handshaking:
            self.sever()
        if self._task is not None:
            # Cancelling a handshake would leave its thread to finish a connection that nobody closes.
            if not self._handshaking:
                self._task.cancel()
            await asyncio.wait([self._task])
        self._client = None

    async def _stay_connected(self) -> None:
        pause = _FIRST_RETRY_SECONDS
        while not self._closing:
            before = self.connections
            try:
                await self._connect_and_listen()
            except (aiomqtt.MqttError, InputError, UnicodeError) as error:
                refused = isinstance(error, aiomqtt.MqttCodeError) and error.rc in _REFUSED_LOGIN
                self._trouble = LoginRefused if refused else InputError, str(error)
            finally:
                self._tried.set()
                self._handshaking = False
                self.sever()
            pause = _FIRST_RETRY_SECONDS if self.connections > before else min(2 * pause, self._longest_retry)
            if not self._closing:
                await asyncio.sleep(pause)

    async def _connect_and_listen(self) -> None:
        address, on_message = self._address, self._on_message
        self._client = client = aiomqtt.Client(
            address.host,
            address.port,
            username=address.username,
            password=address.password,
            identifier=self._client_id,
            tls_context=address.tls_context,
            will=aiomqtt.Will(self._will) if self._will else None,
            socket_options=_NO_NAGLE,
            logger=_QUIET,
        )
        _mend(client)
        # Hand each message over as it is read. aiomqtt would copy it, queue it and start a task for it.
        _paho(client).on_message = lambda _client, _data, message: on_message(message.topic, message.payload)
        self._handshaking = True
        async with client:
            self._handshaking = False
            if self._closing:
                return
            filters = [(topic, 0) for topic in self._filters]
            for start in range(0, len(filters), _FILTERS_PER_SUBSCRIBE):
                some = filters[start : start + _FILTERS_PER_SUBSCRIBE]
                if any(code.is_failure for code in await _unless_lost(client, client.subscribe(some))):
                    raise InputError("it refused a subscription")
            self.connections += 1
            self.connected.set()
            self._tried.set()
            if self._on_connect:
                self._on_connect()
            await anext(client.messages)  # Nothing is ever queued, so this ends only when the link does.


async def _unless_lost(client: aiomqtt.Client, call: Any) -> Any:
    """aiomqtt would wait out its timeout for an answer that a broken link can no longer bring."""
    answer, loss = asyncio.ensure_future(call), asyncio.ensure_future(anext(client.messages))
    try:
        await asyncio.wait([answer, loss], return_when=asyncio.FIRST_COMPLETED)
        return answer.result() if answer.done() else loss.result()
    finally:
        for task in (answer, loss):
            task.cancel()
            task.add_done_callback(lambda done: done.cancelled() or done.exception())


def _mend(client: aiomqtt.Client) -> None:
    """Mend what goes wrong in aiomqtt 2.5 when sockets break often, and spare it some work."""
    paho, loop = _paho(client), asyncio.get_running_loop()
    on_disconnect, read_packet = paho.on_disconnect, paho.loop_read

    def read() -> None:
        # After a reset uvloop calls the reader one last time. With packets still ahead of the error, reading
        # just one would leave the client deaf, and sure that it is connected.
        read_packet()
        if (sock := paho.socket()) and sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            with contextlib.suppress(OSError):
                sock.shutdown(socket.SHUT_RDWR)
            while paho.socket():
                read_packet()

    def write(sock: socket.socket) -> None:
        # aiomqtt starts to watch the descriptor one turn of the loop late. By then it may be closed, or
        # another connection's. Writing first also spares most packets the watch.
        if sock.fileno() >= 0:
            paho.loop_write()
            if sock.fileno() >= 0 and paho.want_write():
                loop.add_writer(sock.fileno(), paho.loop_write)

    def lose(*details: Any) -> None:
        # If the link breaks before the broker's greeting, aiomqtt would wait out its timeout.
        if not client._connected.done():
            client._connected.set_exception(aiomqtt.MqttError("it closed the connection"))
        on_disconnect(*details)
        if client._disconnected.done() and not client._disconnected.cancelled():
            client._disconnected.exception()  # Or asyncio may log it as never retrieved.

    async def keep_alive() -> None:
        # aiomqtt looks every second, so a run's cost would grow with its peers times its length.
        while not paho.loop_misc():  # noqa: ASYNC110
            await asyncio.sleep(_PING_CHECK_SECONDS)

    client._misc_loop = keep_alive  # type: ignore[method-assign]
    paho.on_socket_register_write = lambda _client, _data, sock: loop.call_soon_threadsafe(write, sock)
    paho.on_disconnect, paho.loop_read = lose, read
    paho.on_publish = None  # Calling it doubles the cost of a publish, and only `deliver` needs it.
    paho.disable_logger()


def _paho(client: aiomqtt.Client) -> Any:
    return client._client
