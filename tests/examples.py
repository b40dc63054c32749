"""Run a page's `sh` blocks as its reader would, one after another in one shell."""

import re
import shlex
import shutil
import subprocess

import pytest

from tests.forks.process import forked_command
from tests.stack import ROOT, environment

INSTALLED = ".venv/bin/fortunes-tower"
STOP_JOBS = "trap 'for job in $(jobs -p); do kill $job; done; wait' EXIT\n"


def run_examples(page, folder, url, lobby_port=8001):
    """What they print. Where `folder` has no .venv, the command under test stands in for it."""
    if not all(map(shutil.which, ("curl", "jq"))):
        pytest.skip("the examples need curl and jq")
    script = "".join(re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S))
    ports = {"8000": url.rpartition(":")[2], "8001": str(lobby_port)}
    script = re.sub(
        r"(?:(?<=127.0.0.1:)|(?<=--port ))800[01]\b", lambda port: ports[port[0]], script
    )
    script = STOP_JOBS + script.replace(".venv/bin/flask", shlex.join(forked_command("flask")))
    installed = (folder / INSTALLED).exists()
    ran = subprocess.run(
        [
            "bash",
            "-ec",
            script if installed else script.replace(INSTALLED, shlex.join(forked_command())),
        ],
        cwd=folder,
        env=environment(PYTHONPATH="") if installed else environment(),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout
