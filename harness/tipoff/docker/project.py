"""One run's Compose project, which is taken down however the harness ends.

`python -m tipoff.docker.project FOLDER` does that, on behalf of a harness that may be dead.
"""

import asyncio
import fcntl
import json
import os
import sys
from pathlib import Path
from typing import Any

from tipoff.docker.engine import complaint
from tipoff_broker.errors import InputError

_FILE = "compose.json"


class Project:
    def __init__(self, folder: Path, model: dict[str, Any]) -> None:
        """`folder` must be private, since the model holds passwords."""
        self._name, self._path = model["name"], folder / _FILE
        self._path.write_text(json.dumps(model).replace("$", "$$"), encoding="utf-8")
        self.cleanup = [sys.executable, "-P", "-m", __name__, str(folder)]
        # Every command inherits this lock. One that outlives the harness could otherwise still be making
        # containers after the clean-up has looked for them.
        self._lock = self._path.open()
        fcntl.flock(self._lock, fcntl.LOCK_SH)

    async def up(self, *services: str) -> None:
        done, output = await self.docker(*_compose(self._name, self._path), "up", "--detach", *services)
        if not done:
            raise InputError(f"Docker could not start the containers:\n{complaint(output)}")

    async def docker(self, *arguments: str) -> tuple[bool, str]:
        """Whether it succeeded, and what it printed."""
        process = await asyncio.create_subprocess_exec(
            *("docker", *arguments),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            pass_fds=[self._lock.fileno()],
            start_new_session=True,
        )
        output, _ = await process.communicate()
        return not process.returncode, output.decode(errors="replace")

    def release(self) -> None:
        """Let the clean-up go ahead."""
        self._lock.close()


def _compose(name: str, path: Path) -> list[str]:
    """The name is given again, or COMPOSE_PROJECT_NAME would point this at somebody's other containers."""
    return ["compose", f"--project-name={name}", f"--file={path}"]


def _take_down(path: Path) -> None:
    with path.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        name = json.load(file)["name"]
    os.execvp("docker", ["docker", *_compose(name, path), "down", "--volumes", "--timeout=0"])


if __name__ == "__main__":
    _take_down(Path(sys.argv[1], _FILE))
