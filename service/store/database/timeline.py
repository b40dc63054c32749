"""Page through rows by time, across all shards, newest first.

A row's place is its event's time, shard and position. It is unique and never moves, so it serves
as a page's cursor: 30 hex digits.
"""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from msgspec import Struct
from sqlalchemy import ColumnElement, FromClause, Select, tuple_

from service.clock import END_OF_TIME, Instant
from service.settings import MOST_SEARCHED
from service.store.database.connection import Database

Place = tuple[Instant, int, int]
Item = TypeVar("Item")
Page = tuple[list[Item], str | None]  # with the cursor of the next

_PUNCTUATION = str.maketrans("", "", "-T:.Z")


class Window(Struct, frozen=True):
    """A span of time from `start` to just before `end`, and older than the cursor `after`.

    A search that no index narrows ends after `most_searched` rows, with a cursor.
    """

    start: Instant | None = None
    end: Instant | None = None
    after: str | None = None
    most_searched: int = MOST_SEARCHED


def newest_first(
    database: Database,
    query: Select[Any],
    table: FromClause,
    window: Window,
    limit: int,
    unindexed: Sequence[ColumnElement[bool]] = (),
) -> Page[Any]:
    """One page of `query`, newest first. Each row gains `at`, `shard` and `position` at its end."""
    c, oldest = table.c, None
    place = (c.at, c.shard, c.position)
    query = query.add_columns(*place).order_by(*(part.desc() for part in place))
    if window.start:
        query = query.where(c.at >= window.start)
    if window.end:
        query = query.where(c.at < window.end)
    if window.after:
        after = place_of(window.after)
        query = query.where(c.at <= after[0], tuple_(*place) < after)
    if unindexed and (far := database.read(query.offset(window.most_searched - 1).limit(1))):
        oldest = tuple(far[0][-3:])
        query = query.where(c.at >= oldest[0], tuple_(*place) >= oldest)
    rows = list(database.read(query.where(*unindexed).limit(limit + 1)))
    last = rows[limit - 1][-3:] if len(rows) > limit else oldest
    return rows[:limit], cursor_of(*last) if last else None


def newest_of(items: Iterable[tuple[Place, Item]], window: Window, limit: int) -> Page[Item]:
    """A page of items that are in memory, cut as `newest_first` cuts rows."""
    start, end = (window.start or "",), (window.end or END_OF_TIME,)
    before = place_of(window.after) if window.after else end
    found = [each for each in items if start <= each[0] < end and each[0] < before]
    found.sort(key=lambda each: each[0], reverse=True)
    cursor = cursor_of(*found[limit - 1][0]) if len(found) > limit else None
    return [item for _, item in found[:limit]], cursor


def merged(pages: Sequence[Page[Place]], limit: int) -> Page[Place]:
    """Merge pages into one. It goes no further back than any of them, so no row is skipped."""
    oldest = max((cursor for _, cursor in pages if cursor), default=None)
    least = place_of(oldest) if oldest else ("",)
    found = sorted((each for places, _ in pages for each in places if each >= least), reverse=True)
    return found[:limit], cursor_of(*found[limit - 1]) if len(found) > limit else oldest


def cursor_of(at: Instant, shard: int, position: int) -> str:
    return f"{int(at.translate(_PUNCTUATION)):016x}{shard:04x}{position:010x}"


def place_of(cursor: str) -> Place:
    digits = f"{min(int(cursor[:16], 16), 10**17 - 1):017}"
    at = "{}{}{}{}-{}{}-{}{}T{}{}:{}{}:{}{}.{}{}{}Z".format(*digits)
    return at, min(int(cursor[16:20], 16), 2**15 - 1), int(cursor[20:], 16)
