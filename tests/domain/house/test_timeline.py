import tracemalloc

import pytest

from service.domain.events import house as events
from service.domain.events.records import seal
from service.domain.house.timeline import Timeline
from service.log.envelope import HOUSE, Head, Origin

NOW = "2026-03-04T12:00:00.000Z"
CHORES = {
    "breaks": lambda n: [events.BreakClosed(n, "kind", 1, None, None, None, "", NOW, "seen")],
    "staff keys": lambda n: [
        events.StaffKeyIssued(n, events.StaffRole.OPERATOR, n),
        events.StaffKeyRevoked(n, "left"),
        events.StaffTokensRevoked(n, "left"),
    ],
    "seed keys": lambda n: [events.SeedKeyAdded(n), events.SeedKeyRetired(n, False, "old")],
}


@pytest.mark.parametrize("chore", CHORES)
def test_a_past_state_holds_no_copy_of_all_that_came_before(chore):
    history = [event for n in range(1000) for event in CHORES[chore](str(n))]
    entries = seal(HOUSE, Head(), NOW, Origin("system:keys", "c"), history)
    tracemalloc.start()
    timeline = Timeline().extended(entries)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held / timeline.latest.head.seq < 3000  # bytes; with copies it is over 10,000
