"""The auditors' pages must be enough to write another verifier."""

import json
import re
import subprocess
import sys

from ops.audit.exports import export_store
from service.domain.audit.conduct.concerns import ConcernKind
from service.domain.audit.faults import FaultKind
from service.domain.events.declaration import Who
from service.domain.events.records import STORED_TYPES
from service.integrity.verify.hand_sheet import COLUMNS
from tests.forgery import Forgery
from tests.stack import ROOT

PAGE = "".join(
    (ROOT / "docs" / f"{name}.md").read_text("utf-8") for name in ("auditors", "log-format")
)


def test_the_pages_name_every_event_field_actor_fault_and_concern():
    fields = {name for kind in STORED_TYPES.values() for name in kind.__struct_fields__}
    names = {*STORED_TYPES, *fields} - {"seamless"}  # the type's stored name says that
    names |= {*json.loads(Forgery().shards[0][0]), *FaultKind, *ConcernKind, *COLUMNS}
    writers = set(Who) - {Who.PLAYER, Who.RECONCILE}
    assert {name for name in (*names, *writers) if f"`{name}`" not in PAGE} == set()


def test_the_pages_own_verifier_passes_a_true_shard_and_no_changed_one(world, tmp_path):
    (script,) = re.findall(r"^```python\n(.*?)^```", PAGE, re.M | re.S)
    world.seat().play()
    export_store(world.casino, tmp_path / "out")
    shard = tmp_path / "out" / "shard-0000.jsonl"
    argv = [sys.executable, "-c", script, shard, world.credentials["log_key"]]
    assert subprocess.run(argv, capture_output=True).returncode == 0
    shard.write_bytes(shard.read_bytes().replace(b"5000", b"5001"))
    assert b"AssertionError" in subprocess.run(argv, capture_output=True).stderr
