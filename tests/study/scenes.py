"""A scenario with input files and a plug-in of two modules, whose runs can be made to misbehave."""

SMALL = {"network": {"users": 24}, "tastes": {"items": 40, "personal_items": 2}}

_SCENARIO = """
network = { path = "data/friends.csv" }
tastes = { path = "data/likes.csv" }
protocol = { kind = "NAME:Moody" }
workload = { kind = "stream" }
"""

_PLUG_IN = """
import os, pathlib, signal, time
from NAME_base import Base

class Moody(Base):
    def __init__(self, seat, *, mood: str = "fine", gate: str = "") -> None:
        super().__init__(seat)
        if gate:
            with open(gate + ".log", "a") as log:
                print(mood, os.getpid(), os.getppid(), __file__, file=log)
        if mood == "=1+1":
            print("chatter")
        while mood == "stuck" and not pathlib.Path(gate).exists():
            time.sleep(0.01)
        if mood == "crash" and not pathlib.Path(gate).exists():
            os.kill(os.getpid(), signal.SIGKILL)
        if mood == "raise":
            raise RuntimeError("<script>alert(1)</script>")
"""


def write_scene(folder):
    """Returns the scenario's file. Each scene's plug-in has its own name, since imports are cached."""
    name = "moody_" + "".join(filter(str.isalnum, "".join(folder.parts[-2:])))
    (folder / "data").mkdir(parents=True)
    friends = [f"u{user},u{(user * step + 1) % 12}" for user in range(12) for step in (1, 5)]
    likes = [f"u{user},i{item}" for user in range(12) for item in range(6) if (user * user + item) % 5 < 3]
    (folder / "data/friends.csv").write_text("\n".join(["source,target", *friends]))
    (folder / "data/likes.csv").write_text("\n".join(["user,item", *likes]))
    (folder / f"{name}.py").write_text(_PLUG_IN.replace("NAME", name))
    (folder / f"{name}_base.py").write_text(
        "from tipoff_peer.protocols.word_of_mouth import WordOfMouth as Base"
    )
    (folder / "scene.toml").write_text(_SCENARIO.replace("NAME", name))
    return folder / "scene.toml"


def visits(gate):
    """Each (mood, process, its parent, the plug-in's file) that a run has logged."""
    log = gate.with_suffix(".log")
    lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return {(mood, int(pid), int(parent), file) for mood, pid, parent, file in map(str.split, lines)}
