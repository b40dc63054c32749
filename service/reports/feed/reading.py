"""A page of the feed, read from the log itself.

A shard is read only as far as the database's indexes reach. They hold each hand's stake, and an
event that the database has survives the loss of Redis. A shard's positions are committed in order,
so no item can turn up behind a cursor.
"""

from collections.abc import Iterator
from itertools import islice
from typing import TypedDict

from msgspec.structs import asdict

from service.domain.events.house import LogRestored
from service.domain.events.player import HandSettled
from service.domain.events.records import Entry, read_entry
from service.domain.house.timeline import Timeline
from service.domain.markets import Selection
from service.log.envelope import PLAYER, CorruptLog
from service.projections.histories import accounts, hands
from service.reports.feed.cursor import CursorLost, FeedCursor, digest_of
from service.reports.feed.items import FeedItem, item_of
from service.store.database import cursors, displaced, positions
from service.store.house import HouseStore
from service.store.log import CATCHING_UP, PAGE, Log
from service.store.refusals import IndexIncomplete

_EVENTS_AN_ITEM = 8  # about as many as a hand has


class FeedPage(TypedDict):
    """A page of the feed. If `more` is true, the next page can be had at once."""

    items: list[FeedItem]
    next: str
    more: bool


def read_feed(
    log: Log,
    houses: HouseStore,
    selection: Selection,
    after: FeedCursor | None,
    limit: int,
    budget: int = 20_000,
) -> FeedPage:
    """Up to `limit` items. The page ends early once a `budget` of events has been read."""
    ends = cursors.positions(log.database, positions.NAME)
    # Read after `ends`, so that it knows of any restore that `ends` already reflect.
    timeline = houses.refresh()
    house = timeline.latest
    reached, turn = (list(after.positions), after.turn) if after else ([0] * house.shards, 0)
    if len(reached) != house.shards or (after and after.epoch > house.epoch):
        raise CursorLost
    if after and after.epoch < house.epoch:
        return _across_restore(log, timeline, after)
    last_read = _events_at(log, reached)
    if after and after.digest != digest_of(house.store, last_read):
        log.check_not_behind()  # if it is, the events may yet be brought back
        raise CursorLost

    items: list[FeedItem] = []
    in_turn = (
        found
        for shard in [(turn + step) % house.shards for step in range(house.shards)]
        for found in _read(log, selection, shard, reached[shard], ends[shard], limit - len(items))
    )
    for shard, entry, item in islice(in_turn, budget):
        reached[shard], last_read[shard] = entry.position, entry.raw
        turn = (shard + 1) % house.shards  # so that a busy shard cannot starve the others
        items += [item] if item else []
        if len(items) == limit:
            break
    following = FeedCursor(house.epoch, digest_of(house.store, last_read), turn, reached)
    more = any(n < end for n, end in zip(reached, ends, strict=True))
    return FeedPage(items=items, next=str(following), more=more)


def _across_restore(log: Log, timeline: Timeline, after: FeedCursor) -> FeedPage:
    """Tell the reader of a restore, and rewind it to where the old log and the new diverge.

    That place is known only if each event that it last read is still there, or was kept aside.
    """
    house, last_read = timeline.latest, _events_at(log, after.positions)
    gone = displaced.as_in_epoch(log.database, after.epoch, list(enumerate(after.positions)))
    if after.digest != digest_of(house.store, (gone.get(*each) for each in enumerate(last_read))):
        raise CursorLost
    parted = displaced.first_after_epoch(log.database, after.epoch)
    kept = [min(n, parted.get(shard, n + 1) - 1) for shard, n in enumerate(after.positions)]
    following = FeedCursor(house.epoch, digest_of(house.store, _events_at(log, kept)), 0, kept)
    restores = [
        item_of(0, entry, "log.restored", epoch=event.epoch, kept=kept)
        for entry in timeline.entries
        if isinstance(event := entry.record.data, LogRestored)
    ]
    return FeedPage(items=restores[-1:], next=str(following), more=True)


def _events_at(log: Log, reached: list[int]) -> list[bytes]:
    """Each shard's event at `reached`: empty where nothing has been read, or the log has none."""
    places = [(shard, position) for shard, position in enumerate(reached) if position]
    found = dict(zip(places, log.at(places), strict=True))
    return [found.get(place) or b"" for place in enumerate(reached)]


def _read(
    log: Log, selection: Selection, shard: int, after: int, end: int, wanted: int
) -> Iterator[tuple[int, Entry, FeedItem | None]]:
    """Each event up to `end`, with its shard and any item. A batch should hold `wanted` items."""
    while after < end:
        count = min(end - after, (wanted + 1) * _EVENTS_AN_ITEM, PAGE)
        lines = dict(log.scan(shard, after, count))
        entries = []
        for position in range(after + 1, after + count + 1):
            if position not in lines:
                log.check_not_behind()
                raise CorruptLog(f"Event {position} is missing from shard {shard}.")
            entries.append(read_entry(position, lines[position]))
        items = _items(log, selection, shard, entries)
        yield from ((shard, entry, items.get(entry.position)) for entry in entries)
        after += count


def _items(log: Log, selection: Selection, shard: int, entries: list[Entry]) -> dict[int, FeedItem]:
    """The selected items by position. An index lacks a row only if a `rebuild` has just begun."""
    carried = [(e.record.history.removeprefix(PLAYER), e) for e in entries if e.record.data.feed]
    markets = accounts.markets_of(log.database, shard, {player for player, _ in carried})
    if any(player not in markets for player, _ in carried):
        raise IndexIncomplete(shard, CATCHING_UP)
    carried = [(player, entry) for player, entry in carried if selection.admits(markets[player])]
    settled = {
        entry.position: (player, event.hand)
        for player, entry in carried
        if isinstance(event := entry.record.data, HandSettled)
    }
    bets = hands.bets(log.database, shard, settled.values())
    if not settled.keys() <= bets.keys():
        raise IndexIncomplete(shard, CATCHING_UP)
    items = {}
    for player, entry in carried:
        more = asdict(markets[player]) | bets.get(entry.position, {})
        items[entry.position] = item_of(shard, entry, entry.record.data.feed, **more)
    return items
