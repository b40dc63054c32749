"""Run a page's `sh` blocks as its reader would, one after another in one shell."""

import re
import shlex
import shutil
import subprocess

import pytest

from ops.local.processes import OWN_COMMAND
from tests.stack import ROOT, environment

INSTALLED = ".venv/bin/fortunes-tower"


def run_examples(page, folder, url):
    """What they print. Where `folder` has no .venv, the command under test stands in for it."""
    if not all(map(shutil.which, ("curl", "jq"))):
        pytest.skip("the examples need curl and jq")
    script = "".join(re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S))
    script = script.replace("http://127.0.0.1:8000", url)
    installed = (folder / INSTALLED).exists()
    ran = subprocess.run(
        [
            "bash",
            "-ec",
            script if installed else script.replace(INSTALLED, shlex.join(OWN_COMMAND)),
        ],
        cwd=folder,
        env=environment(PYTHONPATH="") if installed else environment(),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout
