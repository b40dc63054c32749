"""The last release, taken from git and run beside today's code, on the same libraries."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ops.client.api import is_up
from ops.local.folder import DataFolder
from ops.local.processes import LOOPBACK, OWN_COMMAND, Process, free_port

RELEASE = "1e9cd3f"


def release_environment(folder: Path) -> dict[str, str]:
    """The environment in which our command is the release's. Its code is put in `folder`."""
    (code := folder / RELEASE).mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parents[2])
    subprocess.run(["tar", "-x", "-C", code], input=archive, check=True)
    subprocess.run([OWN_COMMAND[0], "-m", "compileall", "-q", code], check=True)
    return os.environ | {"PYTHONPATH": str(code)}


@contextmanager
def running_release(folder: Path, *options: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Its `up`, with these options. Gives the port and the credentials."""
    environment, data, port = release_environment(folder), DataFolder(folder / "data"), free_port()
    argv = [*OWN_COMMAND, "up", "--data-dir", str(data.path), "--port", str(port), *options]
    process = Process(argv, folder / "up.log", environment)
    try:
        process.wait_until(lambda: is_up(f"http://{LOOPBACK}:{port}"), 120)
        yield port, data.credentials()
    finally:
        process.stop(30)
