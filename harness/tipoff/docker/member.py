"""A peer's or the planner's container under Compose or Swarm: `python -m tipoff.docker.member ACCOUNT`."""

import base64
import os
import signal
import sys
from functools import partial

from tipoff.docker import accounts, plugin
from tipoff.docker.warden import HOME, KILLED, Order, Ward, Warden, run_container, ward_command
from tipoff_broker.address import PASSWORD_VARIABLE


async def _obey(ward: Ward, password: str, order: Order) -> int | None:
    match order["action"]:
        case "start":
            folder = HOME / f"plugin-{order['pool']}"
            plugin.unpack({name: base64.b64decode(text) for name, text in order["plugin"].items()}, folder)
            command = ward_command(order["pool"], order["name"])
            await ward.start(command, cwd=folder, env={**os.environ, PASSWORD_VARIABLE: password})
        case "kill":
            await ward.kill()
            print("Killed by a fault.")
            return KILLED if order["for_good"] else None
        case "pause":
            ward.signal(signal.SIGSTOP)
            print("Paused by a fault.")
        case "resume":
            ward.signal(signal.SIGCONT)
    return None


async def _main() -> int:
    address = accounts.log_in_as(sys.argv[1])
    return await Warden(address, partial(_obey, Ward(), address.password or "")).serve()


if __name__ == "__main__":
    run_container(_main)
