"""A real scheduler and two workers, as processes on loopback that cannot see the sweep's files."""

import _thread
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

import tipoff
from tests.needs import need, wait_for
from tests.study.scenes import SMALL, visits, write_scene
from tipoff.sweeping import remote


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    need(find_spec("distributed"), "Dask")
    from distributed import Client

    def start(role, *words):
        home = tmp_path_factory.mktemp(role)
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--host", "127.0.0.1", *words]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        process = stack.enter_context(subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL))
        stack.callback(process.kill)
        processes.append(process)
        return home

    processes = []
    with ExitStack() as stack:
        card = start("scheduler", "--port", "0", "--scheduler-file", "card.json") / "card.json"
        options = ["--scheduler-file", card, "--nthreads", "1", "--no-nanny", "--local-directory", "."]
        homes = [start("worker", *options) for _ in range(2)]
        client = stack.enter_context(Client(scheduler_file=card, set_as_default=False, timeout=120))
        client.wait_for_workers(2, timeout=120)
        yield client.scheduler.address, homes, processes


def test_dask_gives_the_same_table_with_no_shared_folder(cluster, tmp_path):
    address, homes, _ = cluster
    scene, gate = write_scene(tmp_path / "scene"), tmp_path / "gate"
    vary = {"protocol.mood": ["fine", "raise"], "workload.finders": [1, 2]}
    options = {"vary": vary, "overrides": {"protocol.gate": str(gate)}, "repeats": 8}
    here = tipoff.sweep(scene, jobs=1, out=tmp_path / "here", **options)
    assert here.tables.verdicts == {"valid": 16, "failed": 16}
    gate.with_suffix(".log").unlink()

    read = remote.Parcel.__init__

    def read_and_hide(*arguments):
        """The workers are on this machine, so the files go away as soon as they are packed."""
        read(*arguments)
        scene.parent.rename(tmp_path / "hidden")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(remote.Parcel, "__init__", read_and_hide)
        tipoff.sweep(scene, dask=address, out=tmp_path / "there", **options)
    for name in ("runs.csv", "means.csv"):
        assert (tmp_path / "there" / name).read_bytes() == (tmp_path / "here" / name).read_bytes()

    used = {(pid, Path(file)) for _, pid, _, file in visits(gate)}
    assert {home for home in homes for _, file in used if file.is_relative_to(home)} == set(homes)
    wait_for(lambda: not any(file.exists() or psutil.pid_exists(pid) for pid, file in used))


def test_a_crash_on_a_worker_costs_one_run(cluster, tmp_path):
    scene, overrides = write_scene(tmp_path / "scene"), {"protocol.gate": str(tmp_path / "gate")}
    found = tipoff.sweep(
        scene, {"protocol.mood": ["crash", "fine"]}, overrides=overrides, repeats=1, dask=cluster[0]
    )
    assert found.runs.verdict.tolist() == ["failed", "valid"]


@pytest.mark.parametrize("own_client", [False, True])
def test_a_stopped_sweep_ends_its_runs_on_the_workers(cluster, tmp_path, own_client):
    from distributed import Client

    scene, gate = write_scene(tmp_path / "scene"), tmp_path / "gate"

    def stuck():
        return [pid for mood, pid, *_ in visits(gate) if mood == "stuck"]

    overrides = {"protocol.mood": "stuck", "protocol.gate": str(gate)}
    with Client(cluster[0], set_as_default=False) as client:
        threading.Thread(target=lambda: wait_for(stuck) and _thread.interrupt_main()).start()
        with pytest.raises(KeyboardInterrupt):
            tipoff.sweep(scene, overrides=overrides, repeats=20, dask=client if own_client else cluster[0])
        wait_for(lambda: not any(map(psutil.pid_exists, stuck())))
        wait_for(lambda: not client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)))


def test_a_worker_with_another_version_performs_nothing(cluster, monkeypatch):
    monkeypatch.setattr(remote, "version", lambda name: "0.0")
    monkeypatch.setattr(remote, "_check_versions", lambda client: None)  # As if it had joined later.
    found = tipoff.sweep(SMALL, repeats=1, dask=cluster[0])
    assert found.runs.verdict[0] == "failed"
    assert "install tipoff 0.0" in found.runs.notes[0]


def test_losing_a_worker_loses_nothing_and_losing_the_scheduler_keeps_what_is_done(cluster, tmp_path):
    """The last test to use the cluster."""
    address, _, (scheduler, worker, _) = cluster

    def kill(process):
        return lambda done, runs, folder: done == 3 and process.kill()

    assert tipoff.sweep(SMALL, repeats=12, dask=address, progress=kill(worker)).tables.verdicts == {
        "valid": 12
    }
    with pytest.raises(tipoff.InputError, match="scheduler was lost"):
        tipoff.sweep(SMALL, repeats=500, dask=address, progress=kill(scheduler), out=tmp_path)
    assert tipoff.load_sweep(tmp_path).tables.verdicts["valid"] >= 3


def test_no_scheduler(monkeypatch):
    need(find_spec("distributed"), "Dask")
    monkeypatch.setattr(remote, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(tipoff.InputError, match="cannot reach a Dask scheduler"):
            tipoff.sweep(SMALL, dask=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
