"""The broker's container: `python -m tipoff.docker.broker [PEERS]`.

With a number, the harness is outside, and its password is in the environment. Without, this makes the
passwords, hands them out, and learns from the harness how many peers need accounts.
"""

import asyncio
import os
import secrets
import signal
import sys
from functools import partial
from pathlib import Path

from tipoff.docker import accounts, logins
from tipoff.docker.warden import Order, Ward, Warden, run_container
from tipoff_broker import mosquitto
from tipoff_broker.address import PASSWORD_VARIABLE
from tipoff_broker.folder import write_private
from tipoff_broker.private import raise_descriptor_limit

_LAST_WORDS_SECONDS = 0.5
"""For the harness's will to reach the other wardens."""


def configure(folder: Path, listener: str, secret: str, peers: int) -> Path:
    """Write Mosquitto's settings, accounts and access rules, and return the settings' file."""
    write_private(rules := folder / "rules", accounts.access_rules(peers))
    settings = [f"listener {listener}", f"acl_file {rules}"]
    return mosquitto.configure(folder, settings, accounts.passwords(secret, peers))


class Keeper:
    def __init__(self, peers: int) -> None:
        """The secret and the accounts are in files, and so outlast `docker kill` and `docker start`."""
        self._mosquitto, kept = Ward(), Path.home() / "secret"
        if kept.exists():
            self.secret = kept.read_text()
        else:
            self.secret = os.environ.get(PASSWORD_VARIABLE) or secrets.token_hex(16)
            self._admit(peers)
            write_private(kept, self.secret)

    def start(self) -> None:
        program = mosquitto.find() or "mosquitto"
        self._mosquitto.start(partial(os.execlp, program, program, "-c", Path.home() / mosquitto.FILE))

    def revive(self) -> None:
        if self._mosquitto.crashed:
            self.start()

    def obey(self, order: Order) -> None:
        if order["action"] == "admit":
            self._admit(order["peers"])
            self._mosquitto.signal(signal.SIGHUP)
        elif order["action"] == "restart":
            print("Killed by a fault, and starting again.")
            self.start()

    def _admit(self, peers: int) -> None:
        configure(Path.home(), f"{accounts.PORT} 0.0.0.0", self.secret, peers)


async def _main() -> int:
    raise_descriptor_limit()
    driven_from_outside = len(sys.argv) > 1
    keeper = Keeper(int(sys.argv[1]) if driven_from_outside else 0)
    keeper.start()
    if not driven_from_outside:
        await logins.hand_out(keeper.secret)
    warden = Warden(logins.login("127.0.0.1", keeper.secret, accounts.BROKER), keeper.obey)
    code = await warden.serve(keeper.revive, stay=driven_from_outside)
    await asyncio.sleep(_LAST_WORDS_SECONDS)
    return code


if __name__ == "__main__":
    run_container(_main)
