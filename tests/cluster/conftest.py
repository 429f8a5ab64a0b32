import socket
import subprocess

import pytest

from tests import needs
from tipoff_broker import mosquitto, private


@pytest.fixture(params=["mosquitto", "amqtt"])
def program(request):
    if request.param == "mosquitto":
        needs.mosquitto()
    return request.param


@pytest.fixture
def own_mosquitto(tmp_path):
    """Starts a Mosquitto with the account ann and more settings, and gives its port."""
    started = []

    def start(*settings):
        port = private.free_port()
        config = mosquitto.configure(
            tmp_path, [f"listener {port} 127.0.0.1", *settings], {"ann": "p@ss/word"}
        )
        started.append(subprocess.Popen([needs.mosquitto(), "-c", config], stderr=subprocess.DEVNULL))
        needs.wait_for(lambda: listening(port))
        return port

    yield start
    for process in started:
        process.kill()
        process.wait()


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
