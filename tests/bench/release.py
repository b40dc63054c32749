"""The last release, taken from git and run beside today's code, on the same libraries.

Both versions are given their bytecode, as an installed package has.
"""

import compileall
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ops.client.api import is_up
from ops.local.folder import DataFolder
from ops.local.processes import LOOPBACK, OWN_COMMAND, Process, free_port
from tests.stack import ROOT

RELEASE = "1e9cd3f"


def own_environment() -> dict[str, str]:
    for package in ("ops", "workers", "service", "schemas"):
        compileall.compile_dir(ROOT / package, quiet=1)
    return dict(os.environ)


def release_environment(folder: Path) -> dict[str, str]:
    """The environment in which our command is the release's. Its code is put in `folder`."""
    (code := folder / RELEASE).mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", code], input=archive, check=True)
    compileall.compile_dir(code, quiet=1)
    return os.environ | {"PYTHONPATH": str(code)}


@contextmanager
def running_release(
    folder: Path, environment: dict[str, str], *options: str
) -> Iterator[tuple[int, dict[str, str]]]:
    """Its `up`, with these options. Gives the port and the credentials."""
    data, port = DataFolder(folder / "data"), free_port()
    argv = [*OWN_COMMAND, "up", "--data-dir", str(data.path), "--port", str(port), *options]
    process = Process(argv, folder / "up.log", environment)
    try:
        process.wait_until(lambda: is_up(f"http://{LOOPBACK}:{port}"), 120)
        yield port, data.credentials()
    finally:
        process.stop(30)
