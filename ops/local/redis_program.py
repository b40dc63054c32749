"""Find a Redis or Valkey server, version 7 or later, or install one without root."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
from platformdirs import user_cache_path

from ops.errors import CouldNotRun

FAMILIES = ("redis", "valkey")
_OLDEST = 7
_INSTALL_SECONDS = 600


def find_server(family: str | None = None) -> tuple[str, Path]:
    """A server's family and path. A data folder is only ever opened by the family that made it."""
    on_path = [Path(path) for name in FAMILIES if (path := shutil.which(f"{name}-server"))]
    for program in [*on_path, _installed()]:
        found = family_of(program)
        if found and family in (None, found):
            return found, program
    if family == "redis":
        raise CouldNotRun(
            f"This data folder was made by redis-server, which is no longer on PATH in version"
            f" {_OLDEST} or later. Install it: `apt install redis-server`, `brew install redis`."
        )
    _install()
    return "valkey", _installed()


def family_of(program: Path) -> str | None:
    """The program's family, or None unless it runs and is new enough. Its name does not tell."""
    try:
        said = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return None
    version = re.match(r"(Redis|Valkey)? ?[Ss]erver v=(\d+)\.", said.stdout)
    return (version[1] or "valkey").lower() if version and int(version[2]) >= _OLDEST else None


def _installed() -> Path:
    return user_cache_path("fortunes-tower") / "valkey" / "bin" / "valkey-server"


def _install() -> None:
    click.echo("No Redis 7+ on PATH. Installing valkey-server from conda-forge, once...", err=True)
    prefix = _installed().parents[1]
    installer = [sys.executable, "-P", "-m", "ops.local.conda", str(prefix), "valkey-server >=8"]
    # The installer can crash at exit after doing its job, so its status is ignored, and the
    # installed server is asked for its version instead.
    try:
        ran = subprocess.run(installer, capture_output=True, text=True, timeout=_INSTALL_SECONDS)
        cause = (ran.stderr or ran.stdout).strip().rpartition("\n")[2]
    except subprocess.TimeoutExpired:
        cause = "it took too long"
    if family_of(_installed()) is None:
        raise CouldNotRun(
            f"valkey-server could not be installed from conda-forge ({cause}).\n"
            f"Install redis-server or valkey-server, version {_OLDEST} or later, on PATH"
            " (`apt install redis-server`, `dnf install valkey`, `brew install valkey`),"
            " or give the --redis-url of one that runs."
        )
