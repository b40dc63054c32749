"""The auditors' page must be enough to write another verifier."""

import json
import re
import subprocess
import sys

from ops.audit.exports import export_store
from service.domain.audit.faults import FaultKind
from tests.forgery import Forgery
from tests.stack import ROOT

PAGE = (ROOT / "docs" / "auditors.md").read_text("utf-8")


def test_the_page_names_every_event_field_and_fault():
    events = [json.loads(line) for lines in Forgery().shards for line in lines]
    names = {name for event in events for name in (event["type"], *event, *event["data"])}
    assert {name for name in (*names, *FaultKind) if f"`{name}`" not in PAGE} == set()


def test_the_pages_own_verifier_passes_a_true_shard_and_no_changed_one(world, tmp_path):
    (script,) = re.findall(r"^```python\n(.*?)^```", PAGE, re.M | re.S)
    world.seat().play()
    export_store(world.casino, tmp_path / "out")
    shard = tmp_path / "out" / "shard-0000.jsonl"
    argv = [sys.executable, "-c", script, shard, world.credentials["log_key"]]
    assert subprocess.run(argv, capture_output=True).returncode == 0
    shard.write_bytes(shard.read_bytes().replace(b"5000", b"5001"))
    assert b"AssertionError" in subprocess.run(argv, capture_output=True).stderr
