"""A release, taken from git and run beside today's code, on the same libraries."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ops.client.api import is_up
from ops.local.folder import DataFolder
from ops.local.processes import LOOPBACK, OWN_COMMAND, Process, free_port

FIRST, SECOND = "2b70c3e", "1e9cd3f"


@contextmanager
def running_release(
    commit: str, folder: Path, *options: str
) -> Iterator[tuple[int, dict[str, str]]]:
    """Its `up`, with these options. Gives the port and the credentials."""
    code, data, port = folder / "code", DataFolder(folder / "data"), free_port()
    code.mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", commit], cwd=Path(__file__).parents[2])
    subprocess.run(["tar", "-x", "-C", code], input=archive, check=True)
    if commit == FIRST:
        _install(code, "flask-cors")  # no longer ours
    argv = [*OWN_COMMAND, "up", "--data-dir", str(data.path), "--port", str(port), *options]
    process = Process(argv, folder / "up.log", os.environ | {"PYTHONPATH": str(code)})
    try:
        process.wait_until(lambda: is_up(f"http://{LOOPBACK}:{port}"), 120)
        yield port, data.credentials()
    finally:
        process.stop(30)


def _install(code: Path, package: str) -> None:
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", str(code)]
    pins = ["-c", str(code / "constraints.txt")]
    subprocess.run([*pip, *pins, package], check=True, capture_output=True)
