"""What a poll of `watch` found. The index remembers it, so that each thing is reported once."""

from collections.abc import Iterable

from msgspec import Struct

from ops.audit.watch.mirror_index import MirrorIndex
from service.clock import Instant, later
from service.domain.audit.conduct.concerns import Concern
from service.domain.audit.faults import Fault
from service.domain.audit.reports.audit_report import MOST_FAULTS
from service.domain.audit.rules.witnessing import LONGEST_WAIT, Witnessing


class Poll(Struct):
    """One poll's result. `faults` and `concerns` are new, and their counts are of all polls.

    `unsigned` events lie past the last checkpoint, and `unsigned_since` dates the oldest of them.
    `evidence` is the folder saved for a fork.
    """

    at: str
    events: int = 0
    checked: int = 0
    unsigned: int = 0
    unsigned_since: Instant | None = None
    fault_count: int = 0
    faults: list[Fault] = []
    concern_count: int = 0
    concerns: list[Concern] = []
    witnessing: Witnessing | None = None
    evidence: str | None = None

    @property
    def is_signing_overdue(self) -> bool:
        """Whether events have stayed unsigned too long. The house could still deny them."""
        return bool(self.unsigned_since and self.unsigned_since < later(self.at, -LONGEST_WAIT))

    def add_faults(self, index: MirrorIndex, faults: Iterable[Fault]) -> None:
        new = [fault for fault in faults if index.remember(fault, is_fault=True)]
        self.faults += new[: max(MOST_FAULTS - len(self.faults), 0)]

    def add_concern(self, index: MirrorIndex, name: object, concern: Concern | None) -> None:
        """Add the concern, unless an earlier poll reported one under the same `name`."""
        if concern and index.remember(name, is_fault=False):
            self.concerns.append(concern)

    def count_earlier(self, index: MirrorIndex) -> None:
        self.fault_count += index.count_remembered(is_fault=True)
        self.concern_count += index.count_remembered(is_fault=False)
