"""People, brokers and an onlooker, for these tests."""

import json
import queue
import secrets
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import paho.mqtt.client as paho
from click.testing import CliRunner

from tests.needs import TIPOFF
from tipoff.cli import main
from tipoff_broker.address import Address
from tipoff_peer.personal import items, wire
from tipoff_peer.personal.home import Home
from tipoff_peer.personal.keys import Card, Seal
from tipoff_peer.personal.links import checked_link


def until(condition, pause=0.05):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return result


def tipoff(*arguments, code=0):
    """The real command, without the cost of a process. In a thread, as Playwright has this one's loop."""
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(
            CliRunner().invoke, main, [*map(str, arguments)], catch_exceptions=False
        ).result()
    assert result.exit_code == code, result.output
    return result.stderr if code else result.stdout


class Broker:
    def __init__(self, url, command):
        self.url, self.address, self.command = url, Address.parse(url), [*map(str, command)]

    def __enter__(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        until(self._listens)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @contextmanager
    def killed(self):
        self.__exit__()
        yield
        self.__enter__()

    def _listens(self):
        assert self.process.poll() is None
        with socket.socket() as probe:
            return not probe.connect_ex((self.address.host, self.address.port))


class Onlooker:
    """Subscribes to everything on the test's broker."""

    def __init__(self, broker):
        self.seen, self.standing, self._arrived = [], {}, queue.Queue()
        self.client = client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        client.username_pw_set(broker.address.username, broker.address.password)
        client.on_message = lambda _client, _data, message: self._arrived.put(
            (message.topic, message.payload)
        )
        client.connect(broker.address.host, broker.address.port)
        client.subscribe("#")
        client.loop_start()
        self.look()

    def look(self):
        """The peers' retained messages, once everything published so far has come."""
        marker = f"onlooker/{secrets.token_hex(8)}"
        self.client.publish(marker, b"x")
        while (message := self._arrived.get(timeout=60))[0] != marker:
            self.seen.append(message)
            self.standing[message[0]] = message[1]
        return {topic: data for topic, data in self.standing.items() if data and "/marker/" not in topic}

    def publish(self, topic, payload):
        self.client.publish(topic, payload, qos=1, retain=True).wait_for_publish(60)
        self.look()

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class Person:
    def __init__(self, folder, name, url):
        self.folder, self.name = folder, name
        self("init", name, "--broker", url)
        self.card = self("card").strip()

    def __call__(self, *arguments, code=0):
        return tipoff("peer", "--home", self.folder, *arguments, code=code)

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def sync(self):
        return self.json("sync")

    def inbox(self):
        return self.json("inbox")["items"]

    def urls(self):
        return sorted(item["url"] for item in self.inbox())

    def home(self):
        return closing(Home(self.folder))

    def share_all(self, urls, **fields):
        with self.home() as home, home.transaction():
            for url in urls:
                items.share(home, checked_link(url, **fields))

    def command(self, *arguments):
        return [*TIPOFF, "peer", "--home", str(self.folder), *arguments]

    @contextmanager
    def serving(self):
        """Yields the page's address. The process ends by SIGKILL."""
        with subprocess.Popen(self.command("serve"), stdout=subprocess.PIPE, text=True) as self.server:
            try:
                yield self.server.stdout.readline().split()[-1]
            finally:
                self.server.kill()

    def seal(self, other):
        """This person's seal for another, and the topic of the head that it sends them."""
        with self.home() as home:
            seal = Seal(home.setting("secret"), Card.parse(other.card).key)
        return seal, f"{wire.ROOT}/{seal.pair}/{seal.side}/head"


def befriend(one, *others):
    for other in others:
        one("add", other.card)
        other("add", one.card)


def sync(*people):
    for person in people:
        person.sync()


def links(count, site="example.org"):
    return [f"https://{site}/{number:05}" for number in range(count)]
