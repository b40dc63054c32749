"""A player's hands, transfers and events, a page at a time."""

from typing import TypedDict

from schemas.paging import PageQuery, TransfersQuery
from service.domain.events.records import Entry
from service.http.auth import READS_PLAYER
from service.http.calls import read_player, shown_line, shown_record
from service.http.routing import Call, Routes
from service.log.envelope import history_of, leaf_hash
from service.projections.histories.reading import (
    find_transfer,
    read_hand,
    read_hands,
    read_transfers,
)
from service.views.hands import HandView
from service.views.shapes import Page, page
from service.views.transfers import TransferView, transfer_view

routes = Routes("History", allow=READS_PLAYER)


class Event(TypedDict):
    shard: int
    position: int
    hash: str
    raw: str


@routes.add("GET /v1/players/{id}/hands", query=PageQuery)
def list_hands(call: Call, player_id: str) -> Page[HandView]:
    """The player's hands, newest first."""
    player = read_player(call, player_id)
    first, last = _newest_first(call, player.hands_played)
    hands = read_hands(call.casino.log, player, first, last)[::-1]
    return page(call.casino.views.verified(player, *hands), first if first > 1 else None)


@routes.add("GET /v1/players/{id}/hands/{n}")
def get_hand(call: Call, player_id: str, number: int) -> HandView:
    """One hand."""
    player = read_player(call, player_id)
    return call.casino.views.verified(player, read_hand(call.casino.log, player, number))[0]


@routes.add("GET /v1/players/{id}/transfers", query=TransfersQuery)
def list_transfers(call: Call, player_id: str) -> Page[TransferView]:
    """The player's deposits, withdrawals and adjustments, newest first."""
    player, log = read_player(call, player_id), call.casino.log
    if "reference" in call.query:
        entry = find_transfer(log, player, call.query["reference"])
        found = [_transfer_view(call, entry)] if entry else []
        return page([each for each in found if each["reference"] == call.query["reference"]], None)
    first, last = _newest_first(call, player.transfers)
    entries = read_transfers(log, player_id, first, last) if first <= last else []
    items = [_transfer_view(call, entry) for entry in entries[::-1]]
    return page(items, first if first > 1 else None)


@routes.add("GET /v1/players/{id}/events", query=PageQuery)
def list_events(call: Call, player_id: str) -> Page[Event]:
    """The player's events as their exact text, oldest first. `after` is a seq.

    For a player's token, an event in which staff wrote text is redacted.
    """
    player, history = read_player(call, player_id), history_of(player_id)
    after = call.query.get("after", 0)
    last = min(after + call.query["limit"], player.head.seq)
    lines = call.casino.log.lines(history, [(after + 1, last)]) if after < last else []
    shard = call.casino.log.keys(history).shard
    items = [_event_view(call, shard, position, raw) for position, raw in lines]
    return page(items, last if last < player.head.seq else None)


def _transfer_view(call: Call, entry: Entry) -> TransferView:
    return transfer_view(shown_record(call, entry.record))


def _event_view(call: Call, shard: int, position: int, raw: bytes) -> Event:
    text = shown_line(call, raw)
    return {"shard": shard, "position": position, "hash": leaf_hash(raw).hex(), "raw": text}


def _newest_first(call: Call, count: int) -> tuple[int, int]:
    """The first and last number on this page of things numbered 1 to `count`."""
    last = min(call.query.get("after", count + 1) - 1, count)
    return max(last - call.query["limit"] + 1, 1), last
