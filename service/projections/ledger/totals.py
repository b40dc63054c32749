"""The ledger's totals by table: for each quarter of an hour, and in a cache by UTC day.

Every shard has rows of its own, so that workers on different shards never wait for each other.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import asdict
from sqlalchemy import Column, Index, LargeBinary, Select, bindparam, func, literal_column, select

from service.domain.ledger.days import END, Days, DayTotals
from service.domain.ledger.period import DAY, HOUR, Period
from service.domain.ledger.totals import ByTable, Totals, total_by_table
from service.store.database.connection import Database, Upsert, Write
from service.store.database.schema import ExactSum, Name, Table, Whole, column, key, sharded_table

_FIGURES = Totals.__struct_fields__

QUARTERS = sharded_table(
    "quarter_totals",
    key("start", Name),
    key("table_id", Name),
    *(column(name, Whole) for name in _FIGURES),
    Index("quarter_totals_by_start", "start"),
)
DAYS = sharded_table(
    "day_totals",
    key("day", Name),
    key("table_id", Name),
    *(column(name, Whole) for name in _FIGURES),
    column("earlier", LargeBinary),
    Index("day_totals_by_day", "day", "table_id", "largest_win"),
    Index("day_totals_by_table", "shard", "table_id", "day"),
)
TABLES = (QUARTERS, DAYS)

_q, _d, _end = QUARTERS.c, DAYS.c, DAYS.alias().c
_SHARD_QUARTERS = select(_q.start, _q.table_id, *(_q[name] for name in _FIGURES)).where(
    _q.shard == bindparam("shard"), _q.start.in_(bindparam("starts", expanding=True))
)
_SHARD_DAYS = select(_d.table_id, _d.day, _d.earlier, *(_d[name] for name in _FIGURES)).where(
    _d.shard == bindparam("shard"), _d.day >= bindparam("first")
)
_NEXT_ROW = (
    select(_d.earlier)
    .where(_d.shard == _end.shard, _d.table_id == _end.table_id, _d.day >= bindparam("first"))
    .order_by(_d.day)
    .limit(1)
)
_BEFORE = select(_end.table_id, _NEXT_ROW.scalar_subquery()).where(_end.day == END)
_LARGEST_WINS = (
    select(_d.table_id, func.max(_d.largest_win))
    .where(_d.day >= bindparam("first"), _d.day <= bindparam("last"))
    .group_by(_d.table_id)
)
_decode = msgspec.json.Decoder(Totals).decode


def load_quarters(database: Database, shard: int, starts: Iterable[str]) -> dict[str, ByTable]:
    return _by_span(database.read(_SHARD_QUARTERS, shard=shard, starts=list(starts)))


def saved_quarters(shard: int, quarters: Mapping[str, ByTable]) -> Write:
    rows = [
        {"shard": shard, "start": start, "table_id": table, **asdict(totals)}
        for start, tables in quarters.items()
        for table, totals in tables.items()
    ]
    return Upsert(QUARTERS, rows)


def load_days(database: Database, shard: int, first: str = "") -> Days:
    """A shard's cache, from the day `first` on."""
    days: Days = {}
    for table, day, earlier, *figures in database.read(_SHARD_DAYS, shard=shard, first=first):
        days.setdefault(table, {})[day] = DayTotals(_earlier(earlier), Totals(*figures))
    return days


def saved_days(shard: int, days: Days) -> Write:
    rows = [
        {"shard": shard, "day": day, "table_id": table, **asdict(totals.within)}
        | {"earlier": msgspec.json.encode(totals.earlier)}
        for table, by_day in days.items()
        for day, totals in by_day.items()
    ]
    return Upsert(DAYS, rows)


def quarters_by_day(database: Database, shard: int) -> dict[str, ByTable]:
    """One shard's days, summed without the cache."""
    return _by_span(database.read(_summed(QUARTERS, _q.start, DAY).where(_q.shard == shard)))


def before(database: Database, day: str) -> ByTable:
    """The totals of all days before `day`."""
    rows = database.read(_BEFORE, first=day)
    return total_by_table({table: _earlier(stored)} for table, stored in rows)


def largest_by_table(database: Database, period: Period) -> dict[str, int]:
    """The largest win, or 0, of each table at which money moved in the period."""
    return dict(database.read(_LARGEST_WINS, first=str(period.first), last=str(period.last)))


def by_span(database: Database, period: Period, kind: int) -> dict[str, ByTable]:
    """The totals of each hour, day or month of the period in which money moved."""
    if kind == HOUR:
        query = _summed(QUARTERS, _q.start, kind)
        query = query.where(_q.start >= period.start, _q.start < period.end)
    else:
        query = _summed(DAYS, _d.day, kind)
        query = query.where(_d.day >= str(period.first), _d.day <= str(period.last))
    return _by_span(database.read(query))


def _summed(table: Table, time: Column[Any], kind: int) -> Select[Any]:
    # With bound numbers, PostgreSQL would not see that it selects what it groups by.
    span = func.substr(time, literal_column("1"), literal_column(str(kind)))
    sums = ((func.max if name == "largest_win" else ExactSum)(table.c[name]) for name in _FIGURES)
    return select(span, table.c.table_id, *sums).group_by(span, table.c.table_id)


def _earlier(stored: bytes) -> Totals:
    """What cannot be read counts as nothing, so that the damage shows as a break."""
    try:
        return _decode(stored)
    except (ValueError, TypeError):
        return Totals()


def _by_span(rows: Iterable[Sequence[Any]]) -> dict[str, ByTable]:
    spans: dict[str, ByTable] = defaultdict(dict)
    for span, table, *figures in rows:
        spans[span][table] = Totals(*figures)
    return spans
