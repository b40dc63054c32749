"""The runbook's search for debits that a restore lost, run as the page has it."""

import json
import re
import shutil
import subprocess
from uuid import uuid4

import pytest

from tests.e2e.pages.serving import served
from tests.seamless import SeamlessAccount, seamless_world
from tests.stack import ROOT


@pytest.mark.skipif(not all(map(shutil.which, ("curl", "jq"))), reason="it needs curl and jq")
def test_only_the_lost_debit_is_printed_however_the_list_was_saved(connection, tmp_path, clock):
    page = (ROOT / "docs" / "runbook.md").read_text()
    script = "".join(re.findall(r"^ *```sh\n(.*?)^ *```", page, re.M | re.S))
    with (
        seamless_world(connection, tmp_path / "tower-data", clock) as world,
        served(world.app) as url,
    ):
        kept, lost = SeamlessAccount(world).play()["debit"], str(uuid4())
        world.casino.runner.catch_up()
        (tmp_path / "tower-data" / "credentials.json").write_text(json.dumps(world.credentials))
        rows = ["heading", kept.upper(), "", kept.replace("-", ""), f'"{kept}"', lost]
        (tmp_path / "open-debits.txt").write_bytes("\r\n".join(rows).encode("utf-8-sig"))
        argv = ["bash", "-c", script.replace("http://127.0.0.1:8000", url)]
        ran = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert ran.stdout.splitlines() == [lost]
    assert re.fullmatch(r".*heading: id: Not a valid UUID.\n", ran.stderr)
