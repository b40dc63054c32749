"""What `verify` found, and what it could not vouch for."""

from collections import Counter

from msgspec import Struct, field
from msgspec.structs import asdict

from service.domain.audit.conduct.concerns import Concern
from service.domain.audit.faults import RESTORABLE, Fault, FaultKind
from service.domain.audit.rules.witnessing import Witnessing

MOST_FAULTS = 1000
MOST_FAULTS_OF_A_PLAYER = 10  # later ones mostly follow from the first

UNVOUCHED = {
    "open_hands": "Hands still open: their seeds are secret, so their cards are unchecked.",
    "owed_to_wallets": "Credits and rollbacks still owed: no wallet has confirmed them.",
    "lost_seeds": "Hands voided without revealing their seed: their cards can never be checked.",
    "unsigned_events": "Events past the last checkpoint: anyone could have added them.",
    "unwitnessed_events": "Events that no quorum has cosigned: others may be shown different ones.",
    "lost_in_restore": "Checkpoints that a restore left behind: events that they sign are gone.",
    "lost_log_keys": "Gaps in the chain of log keys: no earlier key vouches for the given one.",
    "lost_house_events": "Events that rest on house events which a restore lost: taken as allowed.",
    "days_cut_short": "Closed days of which a restore lost events: their totals are unchecked.",
    "claimed_returns": "Claimed returns of decks whose par sheet was not worked out: unchecked.",
    "demo_commands": "Commands of system:demo, which backdates a demo: their times are unchecked.",
    "redacted_events": "Events shown without what staff wrote: the house signs for the rest.",
    "no_house": "Histories without the house's: table limits, pauses and keys are unchecked.",
    "other_receipts": "Receipts for other histories than this one: not checked.",
}


class Located(Fault, frozen=True):
    """A fault, with its file and line where those are known."""

    file: str | None = None
    line: int | None = None


class Results(Struct):
    """What was found in some files. It holds a bounded number of faults, and counts them all."""

    counts: Counter[str] = field(default_factory=Counter)
    fault_counts: Counter[FaultKind] = field(default_factory=Counter)
    faults: list[Located] = []
    concerns: list[Concern] = []
    _listed: Counter[str | None] = field(default_factory=Counter)

    def note(self, fault: Fault, file: str | None = None, line: int | None = None) -> None:
        self.fault_counts[fault.kind] += 1
        crowded = fault.player and self._listed[fault.player] >= MOST_FAULTS_OF_A_PLAYER
        if len(self.faults) < MOST_FAULTS and not crowded:
            self._listed[fault.player] += 1
            self.faults.append(Located(**asdict(fault), file=file, line=line))

    def merge(self, other: "Results") -> None:
        self.counts.update(other.counts)
        self.fault_counts.update(other.fault_counts)
        self.faults += other.faults
        self.concerns += other.concerns


class Unvouched(Struct, frozen=True):
    kind: str
    count: int
    detail: str


class AuditReport(Struct, frozen=True):
    """The verdict of `verify`, which is also its JSON."""

    ok: bool
    store: str
    events: int
    players: int
    hands: int
    unsigned: int  # events past the last checkpoint, which count in no other figure
    receipts: int  # how many, kept from before, the log was held against
    checkpoints: int  # likewise
    fault_count: int
    fault_counts: dict[FaultKind, int]
    faults: list[Located]
    concern_count: int
    concerns: list[Concern]
    unvouched: list[Unvouched]
    witnessing: Witnessing | None  # if a policy was given
    clock_allowance: int  # in seconds
    false_alarm_chance: float  # at most, that a fair log of this size has a statistical concern

    @property
    def is_clean(self) -> bool:
        """Whether there is no fault, no concern and no unsigned event."""
        return self.ok and not (self.concerns or self.unsigned)

    @property
    def is_restorable(self) -> bool:
        return self.fault_counts.keys() <= RESTORABLE
