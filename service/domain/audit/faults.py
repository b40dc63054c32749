"""What a check can find wrong."""

from enum import StrEnum

from msgspec import Struct

from service.domain.events.records import Entry
from service.log.envelope import player_of

# What the engine raises on values that no server wrote: a 13th month, a deck of three cards.
NONSENSE = (ArithmeticError, LookupError, ValueError)


class FaultKind(StrEnum):
    UNREADABLE = "unreadable"
    BROKEN_CHAIN = "broken_chain"
    WRONG_SHARD = "wrong_shard"
    ILLEGAL_EVENT = "illegal_event"
    WRONG_NONCE = "wrong_nonce"
    WRONG_SEED = "wrong_seed"
    WRONG_CARD = "wrong_card"
    WRONG_PAYOUT = "wrong_payout"
    WRONG_ACTOR = "wrong_actor"
    WRONG_TIME = "wrong_time"
    DUPLICATE_KEY = "duplicate_key"
    SEED_REUSED = "seed_reused"
    REFERENCE_REUSED = "reference_reused"
    WRONG_ROOT = "wrong_root"
    LOG_CUT = "log_cut"
    TAMPERED = "tampered"
    IMPROBABLE = "improbable"
    # Only an export can have these.
    MISSING_SHARD = "missing_shard"
    BAD_SIGNATURE = "bad_signature"
    NO_QUORUM = "no_quorum"
    POSTDATED = "postdated"
    RECEIPT_DENIED = "receipt_denied"
    WRONG_TOTALS = "wrong_totals"


# A log with these faults is whole, and its balances are right, so a casino can go on from it.
RESTORABLE = {FaultKind.WRONG_TIME, FaultKind.IMPROBABLE}


class Fault(Struct, frozen=True):
    """A proven breach of the log's rules, with as much of its place as is known."""

    kind: FaultKind
    detail: str
    shard: int | None = None
    position: int | None = None
    player: str | None = None
    seq: int | None = None
    hand: int | None = None
    amount: int | None = None  # what was paid above what was owed
    at: str | None = None  # the event's time


def fault_at(kind: FaultKind, detail: str, shard: int, entry: Entry) -> Fault:
    record = entry.record
    player, hand = player_of(record.history), getattr(record.data, "hand", None)
    return Fault(kind, detail, shard, entry.position, player, record.seq, hand, at=record.at)


class Objection(Exception):
    """Raised by a check of one event. The auditor adds where the event lies, and goes on."""

    def __init__(self, kind: FaultKind, detail: str, amount: int | None = None) -> None:
        super().__init__(detail)
        self.kind, self.amount = kind, amount


class NotInHouse(Objection):
    """The event needs a house event that is not in the log. A restore may have lost that one."""


def illegal(detail: str) -> Objection:
    return Objection(FaultKind.ILLEGAL_EVENT, detail)
