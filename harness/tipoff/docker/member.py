"""A peer's or the planner's container under Compose or Swarm: `python -m tipoff.docker.member`."""

import base64
import os
import signal
from functools import partial

import tipoff_peer.live.standby  # noqa: F401  Loaded once, for every ward, while the harness is still starting.
from tipoff import cli
from tipoff.docker import accounts, logins, plugin
from tipoff.docker.warden import HOME, KILLED, Order, Ward, Warden, run_container, ward_arguments
from tipoff_broker.address import PASSWORD_VARIABLE, Address


def _work(address: Address, order: Order) -> None:
    folder = HOME / f"plugin-{order['pool']}"
    plugin.unpack({name: base64.b64decode(text) for name, text in order["plugin"].items()}, folder)
    os.chdir(folder)
    os.environ[PASSWORD_VARIABLE] = address.password or ""
    cli.main(ward_arguments(order["pool"], accounts.SLOTS[address.username or ""]))


def _obey(ward: Ward, address: Address, order: Order) -> int | None:
    match order["action"]:
        case "start":
            ward.start(partial(_work, address, order))
        case "kill":
            ward.kill()
            print("Killed by a fault.")
            return KILLED if order["for_good"] else None
        case "pause":
            ward.signal(signal.SIGSTOP)
            print("Paused by a fault.")
        case "resume":
            ward.signal(signal.SIGCONT)
    return None


async def _main() -> int:
    address = logins.ask()
    return await Warden(address, partial(_obey, Ward(), address)).serve()


if __name__ == "__main__":
    run_container(_main)
