"""Clusters in containers, whole commands, beside what Docker takes to run as many that do nothing."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import table
from tipoff.docker import engine
from tipoff_broker.errors import InputError

ROOT = Path(__file__).parents[1]
SIZES = (2, 5, 50)
SCENARIO = """seed = 77
network = { beta = 2.3 }
tastes = { kind = "topics", items = 50, groups = 1, like_inside = 0.7 }
workload = { kind = "stream" }"""
_CHECKOUT = ("broker", "peer", "planner", "harness", "deploy")
_TOP_FILES = ("compose.yaml", "pyproject.toml", "constraints.txt", ".dockerignore")


class Clone:
    """A copy of the checkout, which can be edited, with a Compose project and an image of its own."""

    def __init__(self, folder: Path) -> None:
        for name in _CHECKOUT:
            shutil.copytree(ROOT / name, folder / name, symlinks=True)
        for name in _TOP_FILES:
            shutil.copy(ROOT / name, folder)
        folder.chmod(0o755)
        (folder / "stream.toml").write_text(SCENARIO)
        self._folder, name = folder, f"tipoff-benchmark-{secrets.token_hex(4)}"
        self._environment = os.environ | {
            "COMPOSE_PROJECT_NAME": name,
            "TIPOFF_IMAGE": name,
            "TIPOFF_SCENARIO": str(folder / "stream.toml"),
            "TIPOFF_RUNS": str(folder / "compose-runs"),
        }
        self.image = name

    def seconds(self, *command: str, **variables: str) -> float:
        started = time.perf_counter()
        done = subprocess.run(
            command, cwd=self._folder, env=self._environment | variables, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{engine.complaint(done.stdout + done.stderr)}")
        return time.perf_counter() - started

    def run(self, on: str, users: int, *options: str) -> float:
        place = [f"--on={on}", f"--set=network.users={users}", *options]
        return self.seconds(sys.executable, "-m", "tipoff", "run", "stream.toml", *place)

    def up(self, users: int) -> float:
        up = ("docker", "compose", "up", "--exit-code-from=harness", f"--scale=peer={users}")
        return self.seconds(*up, TIPOFF_OPTIONS=f"--set network.users={users}") + self.down()

    def idle(self, users: int) -> float:
        service = {"image": self.image, "command": ["true"], "scale": users + 2}
        (self._folder / "idle.json").write_text(json.dumps({"services": {"idle": service}}))
        return self.seconds("docker", "compose", "--file=idle.json", "up") + self.down()

    def down(self) -> float:
        return self.seconds("docker", "compose", "down", "--remove-orphans")

    def build(self) -> float:
        return self.seconds("docker", "compose", "build")

    def edit(self) -> None:
        with (self._folder / "harness/tipoff/cli.py").open("a") as source:
            source.write(f"# {self.image}\n")


def measure() -> str:
    try:
        engine.check_engine()
        engine.ensure_image()
    except InputError as error:
        return f"Not measured: {error}"
    with tempfile.TemporaryDirectory() as folder:
        clone = Clone(Path(folder))
        clone.build()
        ways = {
            "`tipoff run`, without containers": lambda users: clone.run("local", users),
            "`tipoff run --on docker`": lambda users: clone.run("docker", users),
            "the same, always a container per peer": lambda users: clone.run(
                "docker", users, "--set=cluster.peers_per_process=1"
            ),
            "`docker compose up --scale`, then `down`": clone.up,
            "the same, with containers that do nothing": clone.idle,
        }
        try:
            rows = [[name, *(f"{way(users):.1f}" for users in SIZES)] for name, way in ways.items()]
            builds = [["nothing has changed", f"{clone.build():.1f}"]]
            clone.edit()
            builds.append(["a source file has changed", f"{clone.build():.1f}"])
        finally:
            clone.down()
            clone.seconds("docker", "image", "rm", clone.image)
    header = ["Seconds", *(f"{users} peers" for users in SIZES)]
    return f"{table(header, rows)}\n\n{table(['`docker compose build`, when', 'Seconds'], builds)}"
