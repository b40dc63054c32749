"""An event as an item of the feed. Users' programs read these fields."""

from typing import Any, Literal, TypedDict

from msgspec.structs import asdict

from service.clock import Instant
from service.domain.events.player import LimitKind, LimitPeriod
from service.domain.events.records import Entry
from service.domain.game.tower import Outcome
from service.log.envelope import player_of


class _EveryItem(TypedDict):
    id: str
    type: str  # no enum, so that a generated client survives a new type
    at: Instant
    player: str | None
    actor: str
    seq: int
    shard: int
    position: int


class _OfEvents(TypedDict, total=False):
    """The only fields of an event that an item may show. It has those that its event has."""

    hand: int
    row: int
    payout: int
    outcome: Outcome
    debit: str | None
    amount: int | None
    reference: str
    provider: str | None
    to_return: int
    unseats: bool
    call: Literal["debit", "credit", "rollback"]
    kind: LimitKind
    period: LimitPeriod
    starts_at: Instant
    until: Instant
    alarm_at_hand: int | None
    reason: str | None
    table: str
    stake: int
    count: int
    left: int
    expires_at: Instant


class FeedItem(_EveryItem, _OfEvents, total=False):
    """One item of the feed: the fields that every item has, and those of its `type`."""

    brand: str
    currency: str
    decimals: int
    free: str | None
    epoch: int
    kept: list[int]


def item_of(shard: int, entry: Entry, kind: str | None, **more: object) -> Any:
    record, shown = entry.record, _OfEvents.__annotations__
    return {
        "id": entry.hash,
        "type": kind,
        "at": record.at,
        "player": player_of(record.history),
        "actor": record.actor,
        "seq": record.seq,
        "shard": shard,
        "position": entry.position,
        **{name: value for name, value in asdict(record.data).items() if name in shown},
        **more,
    }
