"""A peer container under Compose or Swarm: `python -m tipoff.docker.peer`."""

import base64
import os
import signal
from functools import partial

from tipoff.docker import accounts, plugin
from tipoff.docker.warden import HOME, KILLED, Order, Ward, Warden, run_container, worker_command
from tipoff_broker.address import PASSWORD_VARIABLE
from tipoff_broker.topics import WORKER_ACCOUNT


async def _obey(worker: Ward, password: str, order: Order) -> int | None:
    match order["action"]:
        case "start":
            folder = HOME / f"plugin-{order['pool']}"
            plugin.unpack({name: base64.b64decode(text) for name, text in order["plugin"].items()}, folder)
            command = worker_command(order["pool"], order["name"])
            await worker.start(command, cwd=folder, env={**os.environ, PASSWORD_VARIABLE: password})
        case "kill":
            await worker.kill()
            print("Killed by a fault.")
            return KILLED if order["for_good"] else None
        case "pause":
            worker.signal(signal.SIGSTOP)
            print("Paused by a fault.")
        case "resume":
            worker.signal(signal.SIGCONT)
    return None


async def _main() -> int:
    address = accounts.log_in_as(WORKER_ACCOUNT)
    return await Warden(address, partial(_obey, Ward(), address.password or "")).serve()


if __name__ == "__main__":
    run_container(_main)
