"""Existing brokers, remote workers, and the wire counts against Mosquitto's own."""

import asyncio
import os
import socket
import subprocess
from contextlib import ExitStack

import pytest
import trustme

import tipoff
from tests import needs
from tests.core.worlds import STREAM, protocol_counts
from tipoff_broker import private
from tipoff_broker.address import Address
from tipoff_broker.connection import Connection

PACKED = STREAM | {"cluster": {"peers_per_process": 12}}
LOGIN = "ann:p%40ss%2Fword"


def simulated(scenario):
    return protocol_counts(tipoff.run(scenario, on="sim"))


def test_no_client_can_be_given_the_port_of_a_broker_that_is_not_listening(tmp_path):
    ports = [private.prepare(tmp_path, "amqtt").address.port for _ in range(50)]
    with ExitStack() as stack:
        clients = [stack.enter_context(socket.socket()) for _ in range(200)]
        for client in clients:
            client.bind(("127.0.0.1", 0))  # As paho does before it connects.
        assert max(ports) < min(client.getsockname()[1] for client in clients)


async def system_counters(url):
    """Once two readings of the uptime show that they are up to date."""
    values, uptimes, fresh = {}, [], asyncio.Event()

    def hear(topic, payload):
        values[topic.removeprefix("$SYS/broker/")] = payload
        if topic.endswith("uptime"):
            uptimes.append(payload)
            if len(uptimes) == 3:
                fresh.set()

    topics = ["uptime", "publish/messages/received", "publish/messages/dropped", "publish/bytes/received"]
    connection = Connection(Address.parse(url), "counter", [f"$SYS/broker/{topic}" for topic in topics], hear)
    await connection.open()
    await fresh.wait()
    await connection.close()
    return [int(values[topic]) for topic in topics[1:]]


def test_the_wire_counts_are_mosquittos_own(own_mosquitto):
    url = f"mqtt://{LOGIN}@127.0.0.1:{own_mosquitto('sys_interval 1')}"
    result = tipoff.run(PACKED | {"faults": [{"kind": "drop", "ticks": 4}]}, broker=url)
    wire = result.summary["wire"]
    expected = [
        result.counts["publishes"] + wire["harness_publishes"],
        0,
        result.counts["bytes"] + wire["harness_bytes"],
    ]
    assert asyncio.run(system_counters(url)) == expected


def test_two_runs_share_a_broker_without_hearing_each_other(own_mosquitto):
    url = f"mqtt://{LOGIN}@127.0.0.1:{own_mosquitto()}"
    runs = [tipoff.start(PACKED, overrides={"cluster.tick_ms": 50}, broker=url) for _ in range(2)]
    for result in (running.wait() for running in runs):
        assert protocol_counts(result) == simulated(PACKED)
        assert result.summary["wire"]["arrivals"] == sum(
            result.users.degree[
                result.events.query("event == 'sent'").drop_duplicates(["tick", "user"]).user.cat.codes
            ]
        )


def test_tls_and_a_password_that_is_stored_nowhere(own_mosquitto, tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    port = own_mosquitto(f"certfile {tmp_path}/server.pem", f"keyfile {tmp_path}/server.pem")
    monkeypatch.setenv("TIPOFF_BROKER_PASSWORD", "p@ss/word")
    result = tipoff.run(
        PACKED, broker=f"mqtts://ann@127.0.0.1:{port}?ca={tmp_path}/ca.pem", out=tmp_path / "run"
    )
    assert protocol_counts(result) == simulated(PACKED)
    assert not any(b"p@ss" in path.read_bytes() for path in result.folder.rglob("*.*"))
    with pytest.raises(tipoff.InputError, match=f"mqtts://127.0.0.1:{port}: .*certificate verify failed"):
        tipoff.run(PACKED, broker=f"mqtts://ann@127.0.0.1:{port}")


def test_a_wrong_password_is_named_and_not_shown(own_mosquitto):
    with pytest.raises(tipoff.InputError, match="Not authorized") as refusal:
        tipoff.run(PACKED, broker=f"mqtt://ann:hunter2@127.0.0.1:{own_mosquitto()}")
    assert "hunter2" not in str(refusal.value)


def test_an_unreachable_broker_exits_2_and_names_the_address(tmp_path):
    address = f"127.0.0.1:{private.free_port()}"
    done = needs.cli("run", "--broker", f"mqtt://{address}", "--out", "run", cwd=tmp_path)
    assert (done.returncode, len(done.stderr.strip().splitlines())) == (2, 1)
    assert address in done.stderr
    assert not any(tmp_path.iterdir())


def test_a_mosquitto_that_may_not_read_our_settings_is_passed_over(tmp_path, monkeypatch):
    confined = tmp_path / "mosquitto"
    confined.write_text('#!/bin/sh\necho "Error: Unable to open config file $2." >&2\nexit 3\n')
    confined.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    result = tipoff.run(PACKED)
    assert (result.verdict, result.summary["cluster"]["broker"]) == ("valid", "amqtt")
    with pytest.raises(tipoff.InputError, match="AppArmor"):
        tipoff.run(PACKED, broker="mosquitto")


def test_workers_that_share_no_folder_serve_one_run_after_another(own_mosquitto, tmp_path):
    url = f"mqtt://{LOGIN}@127.0.0.1:{own_mosquitto()}"
    workers = [subprocess.Popen([*needs.TIPOFF, "worker", "--broker", url], cwd=tmp_path) for _ in range(2)]
    try:
        for faults in ([], [{"kind": "restart", "fraction": 0.3, "at_tick": 3}]):
            scenario = STREAM | {"cluster": {"remote_workers": 2}, "faults": faults}
            assert protocol_counts(tipoff.run(scenario, broker=url)) == simulated(scenario)
        with pytest.raises(tipoff.InputError, match="not this run's to restart"):
            tipoff.run(scenario | {"faults": [{"kind": "restart-broker"}]}, broker=url)
    finally:
        for worker in workers:
            worker.terminate()
    assert [worker.wait() for worker in workers] == [0, 0]
