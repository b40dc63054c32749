"""Which events the feed carries, and as what. Users' programs read these names."""

from typing import assert_never

from msgspec.structs import asdict

from service.domain.events import player as events
from service.domain.events.house import HouseEvent, LogRestored
from service.domain.events.records import Entry, Event
from service.log.envelope import player_of

Item = dict[str, object]


def type_of(event: Event) -> str | None:
    """None for an event that the feed leaves out."""
    match event:
        case (
            events.RowDealt()
            | events.SeedCommitted()
            | events.BetPlaced()
            | events.CashedOut()
            | events.BetRequested()
            | events.BetFailed()
            | events.Delivery()
            | events.WalletBalanceReported()
            | events.BoughtIn()
            | events.LeftTable()
            | events.AccountOpened()
            | events.TokensRevoked()
        ):
            return None
        case events.HandSettled():
            return "hand.settled"
        case events.HandVoided():
            return "hand.voided"
        case events.Deposited():
            return "transfer.deposited"
        case events.Withdrawn():
            return "transfer.withdrawn"
        case events.Adjusted():
            return "transfer.adjusted"
        case events.LimitSet():
            return "player.limit_set"
        case events.SelfExcluded():
            return "player.self_excluded"
        case events.Suspended():
            return "player.suspended"
        case events.Reinstated():
            return "player.reinstated"
        case events.PermanentlyExcluded():
            return "player.permanently_excluded"
        case events.AccountClosed():
            return "player.closed"
        case _ if isinstance(event, HouseEvent):
            return None
        case _:
            assert_never(event)


def player_item(shard: int, entry: Entry, bet: tuple[str, int] | None) -> Item:
    """`bet` is the table and stake of a settled hand. Any other item has its event's fields."""
    event = entry.record.data
    item = _labelled(shard, entry, type_of(event))
    if bet and isinstance(event, events.HandSettled):
        hand = {"hand": event.hand, "table": bet[0], "stake": bet[1], "payout": event.payout}
        return item | hand | {"outcome": event.outcome, "debit": getattr(event, "debit", None)}
    return asdict(event) | item


def restored_item(entry: Entry, event: LogRestored, kept: list[int]) -> Item:
    """Of what the reader was given, each shard's items up to the position in `kept` still stand."""
    restore = {"epoch": event.epoch, "reason": event.reason, "kept": kept}
    return _labelled(0, entry, "log.restored") | restore


def _labelled(shard: int, entry: Entry, kind: str | None) -> Item:
    record = entry.record
    return {
        "id": entry.hash,
        "type": kind,
        "at": record.at,
        "player": player_of(record.history),
        "actor": record.actor,
        "seq": record.seq,
        "shard": shard,
        "position": entry.position,
    }
