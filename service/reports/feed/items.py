"""An event as an item of the feed. Users' programs read these fields."""

from typing import Any, TypedDict

from msgspec.structs import asdict

from service.clock import Instant
from service.domain.events import player as events
from service.domain.events.house import LogRestored
from service.domain.events.records import Entry
from service.domain.game.tower import Outcome
from service.domain.markets import Market
from service.domain.player.state import TransactionKind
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


class FeedItem(_EveryItem, total=False):
    """Beside the fields of every item, it has those of its `type`."""

    brand: str
    currency: str
    decimals: int

    hand: int
    row: int
    table: str
    stake: int
    payout: int
    outcome: Outcome
    debit: str | None
    free: str | None

    count: int
    left: int
    expires_at: Instant
    house_seq: int

    amount: int | None
    reference: str
    provider: str | None
    reason: str | None
    alarm_at_hand: int | None
    to_return: int
    unseats: bool
    call: TransactionKind

    kind: events.LimitKind
    period: events.LimitPeriod
    starts_at: Instant
    until: Instant

    epoch: int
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
