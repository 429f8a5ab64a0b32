"""Mistakes in somebody's own mechanism are bad input, and never pass for a failed audit."""

import json
import sys

import pytest
from click.testing import CliRunner

from tests.needs import ROOT
from tipoff.cli import main

SOURCE = """\
from tipoff_planner import *
print("loading")
class Mine(Mechanism):
    def advise(self, agent, past):
        print("advising")
        return Rule()
    {}
"""


@pytest.fixture
def tipoff(tmp_path, monkeypatch):
    """Runs a command in this process, with one more line in the mechanism's class."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def invoke(command, line):
        (tmp_path / "my_mechanism.py").write_text(SOURCE.format(line))
        settings = ["planner.mechanism=my_mechanism:Mine", "planner.rounds=2", "network.users=5"]
        arguments = [*command.split(), str(ROOT / "examples/game.toml"), "--json"]
        return CliRunner().invoke(main, arguments + [f"--set={setting}" for setting in settings])

    yield invoke
    sys.modules.pop("my_mechanism", None)


COMMANDS = ["plan", "run --on=sim", "sweep --jobs=0 --repeats=1"]
HERE = "(my_mechanism.py, line 7): "


@pytest.mark.parametrize("command", COMMANDS)
def test_what_it_prints_spoils_no_json(tipoff, command):
    done = tipoff(command, "")
    assert (done.exit_code, done.stderr.split()[:2]) == (0, ["loading", "advising"])
    assert json.loads(done.stdout)


@pytest.mark.parametrize(
    ("command", "line", "cause"),
    [
        *((command, "def advise(self, agent, past): {}[agent]", HERE + "KeyError") for command in COMMANDS),
        *((command, "cut = undefined", HERE + "NameError") for command in COMMANDS),
        ("plan", "def advise(self, agent, past): past.explored and past.b_won", HERE + "TypeError"),
        ("plan", "def advise(self, agent, past): self.graph.number('x')", HERE + "InputError"),
        ("plan", "def advise(self, agent, past): Rule(otherwise=Message(A, 1))", "a string for its flag"),
        ("plan", "def heard(self, agent): raise SystemExit(1)", HERE + "SystemExit"),
        ("plan", "def __init__(self, *_): raise OSError('one\\nline')", HERE + "OSError: one line"),
        ("plan", "def __init__(self, *_): pass", "must call super().__init__"),
        ("plan", "def __init__(self, *_): self.labels = 0", "at least 1, not 0"),
        ("plan", "def", "(my_mechanism.py, line 7)"),
    ],
)
def test_a_mistake_is_one_line_and_exit_2(tipoff, command, line, cause):
    done = tipoff(command, line)
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr.splitlines()[-1]
