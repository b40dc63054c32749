"""Short runs of the harness. `make chaos` is the long one."""

import pytest

from tests.chaos.faults import faults_for
from tests.chaos.plan import Plan
from tests.chaos.run import run
from tests.chaos.safeguards import SAFEGUARDS, copy_code, edited

SHORT = {
    "commands": 500,
    "clients": 4,
    "shards": 2,
    "hold": 0.1,
    "patience": 60,
    "keep_events": 100,
}
# These take seconds whatever the `hold`. tests/api/seamless has each of them in one process.
SLOW = ("delay-wallet-replies", "hang-wallet", "kill-mid-round", "interrupt-rounds")
# And tests/contract/store has these.
SLOW += ("kill-archiver", "damage-database", "old-database", "empty-redis", "rebuild-in-play")


def test_nothing_is_lost_or_doubled_through_one_fault_of_each_quick_kind(tmp_path):
    kinds = tuple(kind for kind in faults_for("local") if kind not in SLOW)
    report = run(Plan(faults=len(kinds), only=kinds, forked=True, **SHORT), tmp_path)
    assert report.examples == []
    assert report.faults == dict.fromkeys(kinds, 1)
    assert report.stored_commands >= 500
    assert report.tally["503"] > 0


@pytest.mark.long
def test_the_harness_fails_when_the_server_forgets_its_command_ids(tmp_path):
    plan = Plan(faults=3, layout="single", only=("drop-replies",), without="command-ids", **SHORT)
    assert "refused-but-stored" in run(plan, tmp_path).violations


@pytest.mark.parametrize("name", [name for name, it in SAFEGUARDS.items() if it.file])
def test_each_safeguard_is_still_where_the_harness_looks_for_it(name):
    assert all(new in edited(SAFEGUARDS[name]) for new in SAFEGUARDS[name].edits.values())


def test_a_run_s_copy_of_the_code_lacks_the_safeguard(tmp_path):
    without = SAFEGUARDS["command-ids"]
    assert (copy_code(tmp_path, without) / "service" / without.file).read_text() == edited(without)
