"""An event as an item of the feed. Users' programs read these fields."""

from typing import Any, TypedDict, get_args, get_type_hints

from msgspec.structs import asdict, fields

from service.clock import Instant
from service.domain.events import player as events
from service.domain.events.house import LogRestored
from service.domain.events.records import Entry
from service.domain.game.tower import Outcome
from service.domain.markets import Market
from service.log.envelope import player_of

Item = dict[str, Any]


class _EveryItem(TypedDict):
    id: str
    type: str  # no enum, so that a generated client survives a new type
    at: Instant
    player: str | None
    actor: str
    seq: int
    shard: int
    position: int


def _event_fields() -> dict[str, Any]:
    """The fields of each event that the feed carries whole, without any one event's bounds."""
    found: dict[str, Any] = {}
    for kind in get_args(events.PlayerEvent):
        if kind.feed and kind is not events.HandSettled:
            unbounded = get_type_hints(kind)
            for field in fields(kind):
                shape = Instant if field.type == Instant else unbounded[field.name]
                found[field.name] = found.get(field.name, shape) | shape
    return found


_EventFields = TypedDict("_EventFields", _event_fields(), total=False)  # type: ignore[misc]


class FeedItem(_EveryItem, _EventFields, total=False):
    """Beside the fields of every item, it has those of its `type`."""

    brand: str
    currency: str
    decimals: int
    payout: int
    outcome: Outcome
    debit: str | None
    free: str | None
    kept: list[int]


def player_item(shard: int, entry: Entry, market: Market, bet: Item | None) -> Item:
    """`bet` has a settled hand's table and stake. Any other item has its event's fields."""
    event = entry.record.data
    item = _labelled(shard, entry, event.feed) | asdict(market)
    if bet and isinstance(event, events.HandSettled):
        hand = {"hand": event.hand, **bet, "payout": event.payout}
        return item | hand | {"outcome": event.outcome, "debit": event.debit}
    return asdict(event) | item


def restored_item(entry: Entry, event: LogRestored, kept: list[int]) -> Item:
    """The item that tells of a restore. Each shard's items up to its position in `kept` stand."""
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
