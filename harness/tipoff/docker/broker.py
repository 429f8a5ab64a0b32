"""The broker's container: `python -m tipoff.docker.broker [PEERS]`.

Without a number, it issues the deployment's keys and learns from the harness how many peers need accounts.
"""

import asyncio
import os
import signal
import sys
from pathlib import Path

from tipoff.docker import accounts
from tipoff.docker.warden import Order, Ward, Warden, run_container
from tipoff_broker import mosquitto
from tipoff_broker.address import Address
from tipoff_broker.private import raise_descriptor_limit
from tipoff_broker.topics import peer_account

_LAST_WORDS_SECONDS = 0.5
"""For the harness's will to reach the other wardens."""


def configure(folder: Path, listener: str, keys: dict[str, str], peers: int) -> Path:
    """Write Mosquitto's settings, accounts and access rules, and return the settings' file."""
    own = {peer_account(user): accounts.peer_password(keys[accounts.HARNESS], user) for user in range(peers)}
    rules = folder / "rules"
    rules.touch(mode=0o600)
    rules.write_text(accounts.access_rules(peers))
    return mosquitto.configure(folder, [f"listener {listener}", f"acl_file {rules}"], keys | own)


class Keeper:
    def __init__(self) -> None:
        self.keys = {
            role: os.environ.get(f"TIPOFF_KEY_{role}") or accounts.issue_key(role) for role in accounts.ROLES
        }
        self.keys[accounts.BROKER] = accounts.new_password()
        self.peers = Path.home() / "peers"
        """Their number, which has to outlast `docker kill` and `docker start`."""
        self._mosquitto = Ward()

    async def start(self) -> None:
        await self._mosquitto.start([mosquitto.find() or "mosquitto", "-c", str(self._configure())])

    async def revive(self) -> None:
        if self._mosquitto.crashed:
            await self.start()

    async def obey(self, order: Order) -> None:
        if order["action"] == "admit":
            self.peers.write_text(str(order["peers"]))
            self._configure()
            self._mosquitto.signal(signal.SIGHUP)
        elif order["action"] == "restart":
            print("Killed by a fault, and starting again.")
            await self.start()

    def _configure(self) -> Path:
        peers = int(self.peers.read_text()) if self.peers.exists() else 0
        return configure(Path.home(), f"{accounts.PORT} 0.0.0.0", self.keys, peers)


async def _main() -> int:
    raise_descriptor_limit()
    keeper, driven_from_outside = Keeper(), len(sys.argv) > 1
    if driven_from_outside:
        keeper.peers.write_text(sys.argv[1])
    await keeper.start()
    address = Address(
        "127.0.0.1", accounts.PORT, username=accounts.BROKER, password=keeper.keys[accounts.BROKER]
    )
    code = await Warden(address, keeper.obey).serve(keeper.revive, stay=driven_from_outside)
    await asyncio.sleep(_LAST_WORDS_SECONDS)
    return code


if __name__ == "__main__":
    run_container(_main)
