"""What may come only once in a log: a seed, a player's reference, an id sent to the wallet."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple, assert_never

from service.domain.audit.faults import Fault, FaultKind
from service.domain.events import player as events
from service.domain.events.house import HouseEvent
from service.domain.events.records import Entry, Record
from service.log.envelope import player_of

_SEED, _REFERENCE, _WALLET_ID = "s", "r", "w"
_COMMONEST = {events.RowDealt, events.BetPlaced, events.CashedOut, events.HandSettled}


class Use(NamedTuple):
    """Uses sort by key, and then the earliest first. A transfer's `hand` is 0."""

    key: str
    at: str
    shard: int
    position: int
    history: str
    seq: int
    hand: int


def uses_in(entries: Iterable[Entry], shard: int) -> list[Use]:
    return [
        Use(key, r.at, shard, entry.position, r.history, _bounded(r.seq), _bounded(hand))
        for entry in entries
        if type((r := entry.record).data) not in _COMMONEST
        for key in _keys(r)
        for hand in [getattr(r.data, "hand", 0)]
    ]


def reuses(uses: Iterable[Use]) -> Iterator[Fault]:
    """A fault for each use of a key after the first."""
    for _, (first, *later) in groupby(sorted(uses), key=lambda use: use.key):
        yield from filter(None, (reuse(first, use) for use in later))


def reuse(first: Use, later: Use) -> Fault | None:
    """None if the two are one event stored twice, which the chain shows."""
    if (first.history, first.seq) == (later.history, later.seq):
        return None
    kind = FaultKind.REFERENCE_REUSED
    if later.key.startswith(_SEED):
        kind = FaultKind.SEED_REUSED
        detail = f"The seed is that of hand {first.hand} of {first.history}."
    elif later.key.startswith(_REFERENCE):
        detail = f"The reference is that of the player's event {first.seq}."
    else:
        detail = (
            f"The id is that of event {first.seq} of {first.history}, so the wallet would take it"
            " for a repeat and move nothing."
        )
    where = (later.shard, later.position, player_of(later.history), later.seq, later.hand or None)
    return Fault(kind, detail, *where, at=later.at)


def _bounded(number: int) -> int:
    """A forged number may be too large for a database."""
    return number if 0 <= number < 2**63 else 0


def _keys(record: Record) -> tuple[str, ...]:
    match event := record.data:
        case events.SeedCommitted():
            return (_SEED + event.commitment,)
        case events.Deposited() | events.Withdrawn() | events.Adjusted():
            return (f"{_REFERENCE}{record.history} {event.reference}",)
        case events.BetRequested():
            return (_WALLET_ID + event.debit,)
        case events.SeamlessHandSettled():
            return (_WALLET_ID + event.credit,)
        case events.BetFailed():
            rollback = (_WALLET_ID + event.rollback,) if event.rollback else ()
            return (_SEED + event.commitment, *rollback)
        case (
            events.RowDealt()
            | events.BetPlaced()
            | events.CashedOut()
            | events.HandSettled()
            | events.AccountOpened()
            | events.BoughtIn()
            | events.LeftTable()
            | events.LimitSet()
            | events.HandVoided()
            | events.SelfExcluded()
            | events.PermanentlyExcluded()
            | events.AccountClosed()
            | events.Suspended()
            | events.Reinstated()
            | events.TokensRevoked()
            | events.Delivery()
            | events.WalletBalanceReported()
        ):
            return ()
        case _ if isinstance(event, HouseEvent):
            return ()
        case _:
            assert_never(event)
