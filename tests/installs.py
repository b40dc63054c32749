"""Copies of the product in environments of their own, for the tests marked `install`."""

import os
import platform
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from service.store.files.durable import locked
from tests.stack import ROOT, Stack, environment

RELEASES = ("2b70c3e", "1e9cd3f")  # Redis alone, and Redis with a database


class Installation:
    """A virtual environment that sees nothing of this checkout."""

    def __init__(self, folder):
        self.folder, self.python = folder, folder / "bin" / "python"
        self.command = [folder / "bin" / "fortunes-tower"]
        self.environment = environment(PYTHONPATH="")

    def install(self, *pip_args):
        """Nothing is compiled ahead: a test imports few of the modules that it installs."""
        venv.create(self.folder, clear=True, symlinks=True)
        pip = [sys.executable, "-m", "pip", "--python", self.python, "install", "--no-compile"]
        subprocess.run([*pip, "--quiet", *pip_args], check=True, env=self.environment)
        return self

    def run(self, *args):
        """One command of this copy's command line."""
        argv = [*self.command, *map(str, args)]
        return subprocess.run(argv, env=self.environment, capture_output=True, text=True)

    def up(self, data_dir, *options):
        return Stack(data_dir, *options, command=self.command, env=self.environment)


@pytest.fixture(scope="session", params=RELEASES)
def released(pytestconfig, request):
    """Each earlier release. It never changes, so pytest's cache keeps it from run to run."""
    commit = request.param
    if subprocess.run(["git", "cat-file", "-e", f"{commit}^{{commit}}"], cwd=ROOT).returncode:
        reason = f"this clone lacks commit {commit}: run `git fetch --unshallow`"
        (pytest.fail if os.getenv("CI") == "true" else pytest.skip)(reason)
    folder = pytestconfig.cache.mkdir(f"release-{commit}-{platform.python_version()}")
    copy, done = Installation(folder / "venv"), folder / "done"
    copy.commit = commit
    with locked(folder / "lock"):
        if not done.exists():
            _install_release(copy, commit)
            done.touch()
    return copy


def _install_release(copy, commit):
    with TemporaryDirectory() as source:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        pins = Path(source, "constraints.txt")
        # The release's pin of soupsieve cannot be installed on Python before 3.11.5.
        pins.write_text(pins.read_text().replace("soupsieve==", "soupsieve<="))
        copy.install("-c", pins, source)
