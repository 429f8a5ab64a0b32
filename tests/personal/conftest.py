import itertools
from contextlib import closing

import pytest

from tests.needs import mosquitto
from tests.personal.cast import Broker, Onlooker, Person
from tipoff_broker import private


@pytest.fixture
def broker(request, tmp_path):
    """It keeps nothing on disk. Unless amqtt is asked for, it is Mosquitto, with any settings asked for."""
    if (asked := getattr(request, "param", "")) == "amqtt":
        prepared = private.prepare(tmp_path, "amqtt")
        url, command = prepared.address.secret_url, prepared.command
    else:
        port, settings = private.free_port(), tmp_path / "mosquitto.conf"
        (tmp_path / "acl").write_text("topic readwrite elsewhere/#\n")
        asked = f"user root\n{asked.format(tmp_path)}"  # Started by root, it could not read this folder.
        settings.write_text(
            f"listener {port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n{asked}\n"
        )
        url, command = f"mqtt://127.0.0.1:{port}", [mosquitto(), "-c", settings]
    with Broker(url, command) as running:
        yield running


@pytest.fixture
def people(tmp_path, broker):
    numbers = itertools.count()
    return lambda names: [
        Person(tmp_path / f"home{next(numbers)}", name, broker.url) for name in names.split()
    ]


@pytest.fixture
def onlooker(broker):
    with closing(Onlooker(broker)) as looking:
        yield looking
