"""What some tests need from the machine. They skip without it, except in CI, where they fail."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return present


def shared(path):
    """A file of other people's data, kept beside the checkout."""
    file = ROOT.parent / "shared" / path
    need(file.exists(), f"../shared/{path}")
    return file


def chromium():
    return need(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")


def mosquitto():
    return need(shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin"), "Mosquitto")


TIPOFF = [sys.executable, "-m", "tipoff"]


def cli(*arguments, **options):
    """Run the `tipoff` command to its end."""
    command = [*TIPOFF, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def wait_for(condition, seconds=60):
    """Poll until the condition holds, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value
