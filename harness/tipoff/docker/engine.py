"""Is there a Docker engine to use, and the image that holds the installed code."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from tipoff_broker.errors import InputError

_PACKAGES = {
    "broker": "tipoff_broker",
    "peer": "tipoff_peer",
    "planner": "tipoff_planner",
    "harness": "tipoff",
}
_SHIPPED = {
    "Dockerfile": "Dockerfile",
    "pyproject.toml": "project.toml",
    "constraints.txt": "constraints.txt",
}
"""In a checkout these are links to the files of those names. A wheel holds copies."""


def complaint(output: str) -> str:
    return "\n".join(output.strip().splitlines()[-12:])


def _docker(*arguments: str, trouble: str) -> str:
    done = subprocess.run(
        ["docker", *arguments], capture_output=True, text=True, errors="replace", check=False
    )
    if done.returncode:
        raise InputError(f"{trouble}:\n{complaint(done.stdout + done.stderr)}")
    return done.stdout.strip()


def check_engine() -> int:
    """Refuse an engine that cannot serve. Returns the bytes of memory that its containers share."""
    if not shutil.which("docker"):
        raise InputError("--on docker needs Docker, which is not installed; --on local needs nothing")
    _docker("compose", "version", trouble="--on docker needs Compose 2 or later, as `docker compose`")
    endpoint = _docker(
        "context", "inspect", "--format={{.Endpoints.docker.Host}}", trouble="Docker is not set up"
    )
    if urlsplit(endpoint).hostname not in (None, "localhost", "127.0.0.1", "::1"):
        raise InputError(
            f"--on docker needs an engine on this machine, not {endpoint}; for others, see `tipoff worker`"
        )
    unreachable = "the Docker engine is not running, or this user may not use it"
    _docker("version", trouble=unreachable)  # `docker info` can succeed without an engine.
    return int(_docker("info", "--format={{.MemTotal}}", trouble=unreachable))


def ensure_image() -> str:
    """Its tag is a digest of all that goes in, so an edit or an upgrade never meets a stale image."""
    base, network = os.environ.get("TIPOFF_BASE_IMAGE"), os.environ.get("TIPOFF_BUILD_NETWORK")
    files = _context()
    digest = hashlib.sha256(repr((base, sorted(files.items()))).encode())
    tag = f"tipoff:code-{digest.hexdigest()[:12]}"
    if _docker("images", "--quiet", tag, trouble="Docker cannot list its images"):
        return tag
    print(f"Building the image {tag}. The first build takes a few minutes.", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="tipoff-") as folder:
        for name, content in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        # Through Compose, to share the cache of `docker compose up`: `docker build` may use another builder.
        build = {
            "context": ".",
            "network": network or "default",
            "args": {"BASE_IMAGE": base} if base else {},
        }
        model = Path(folder, "compose.json")
        model.write_text(
            json.dumps({"name": "tipoff", "services": {"image": {"image": tag, "build": build}}})
        )
        _docker(
            *("compose", f"--file={model}", "build"),
            trouble="the image could not be built (TIPOFF_BASE_IMAGE and TIPOFF_BUILD_NETWORK may help)",
        )
    return tag


def _context() -> dict[str, bytes]:
    """The installed packages, laid out like a checkout."""
    files = {name: Path(__file__).with_name(source).read_bytes() for name, source in _SHIPPED.items()}
    for folder, package in _PACKAGES.items():
        spec = find_spec(package)
        assert spec and spec.origin
        home = Path(spec.origin).parent
        for path in home.rglob("*"):
            inside = path.relative_to(home)
            if path.is_file() and "__pycache__" not in inside.parts:
                files[f"{folder}/{package}/{inside.as_posix()}"] = path.read_bytes()
    return files
