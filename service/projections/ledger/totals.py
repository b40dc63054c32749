"""The ledger's totals by market and table: for each quarter of an hour, and cached by local day.

Every shard has rows of its own, so that workers on different shards never wait for each other.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any

import msgspec
from msgspec.structs import asdict
from sqlalchemy import Index, LargeBinary, Select, Table, bindparam, func, literal_column, select

from service.domain.ledger.days import END, Days, DayTotals, with_added
from service.domain.ledger.period import HOUR, Period
from service.domain.ledger.postings import Quarter
from service.domain.ledger.totals import ByTable, Totals
from service.domain.markets import Market, Selection
from service.store.database.connection import Database, Upsert, Write
from service.store.database.markets import among, market_columns, market_in, market_of, selected
from service.store.database.schema import ExactSum, Name, Whole, column, key, one_of, sharded_table

BySpan = dict[Market, dict[str, ByTable]]

_FIGURES = Totals.__struct_fields__

QUARTERS = sharded_table(
    "quarter_totals",
    key("start", Name),
    *market_columns(primary_key=True),
    key("day", Name),
    key("table_id", Name),
    *(column(name, Whole) for name in _FIGURES),
    Index("quarter_totals_by_day", "day", "brand", "currency"),
)
DAYS = sharded_table(
    "day_totals",
    *market_columns(primary_key=True),
    key("day", Name),
    key("table_id", Name),
    *(column(name, Whole) for name in _FIGURES),
    column("earlier", LargeBinary),
    Index("day_totals_by_day", "day", "table_id", "largest_win"),
    Index("day_totals_by_brand", "brand", "day", "currency", "table_id", "largest_win"),
    Index("day_totals_by_table", "shard", "brand", "currency", "decimals", "table_id", "day"),
)
TABLES = (QUARTERS, DAYS)


def _summed(table: Table, span: Any) -> Select[Any]:
    groups = (*market_in(table), span, table.c.table_id)
    sums = ((func.max if name == "largest_win" else ExactSum)(table.c[name]) for name in _FIGURES)
    return select(*groups, *sums).group_by(*groups)


_ENDS = DAYS.alias()
_q, _d, _end = QUARTERS.c, DAYS.c, _ENDS.c
_QUARTERS_BY_DAY = _summed(QUARTERS, _q.day).where(_q.shard == bindparam("shard"))
_LATER_DAYS = (
    select(DAYS)
    .where(_d.shard == bindparam("shard"), _d.day >= bindparam("first"))
    .where(*(one_of(_d[name], name) for name in Market.__struct_fields__))
)
_NEXT_ROW = (
    select(_d.earlier)
    .where(*(_d[name] == _end[name] for name in ("shard", *Market.__struct_fields__, "table_id")))
    .where(_d.day >= bindparam("first"))
    .order_by(_d.day)
    .limit(1)
    .scalar_subquery()
)
_BEFORE = select(*market_in(_ENDS), _end.table_id, _NEXT_ROW).where(_end.day == END)
_LARGEST_WINS = (
    select(*market_in(DAYS), _d.table_id, func.max(_d.largest_win))
    .where(_d.day >= bindparam("first"), _d.day <= bindparam("last"))
    .group_by(*market_in(DAYS), _d.table_id)
)
_figures_of = attrgetter(*_FIGURES)
_decode = msgspec.json.Decoder(Totals).decode


def added(database: Database, shard: int, quarters: Mapping[Quarter, ByTable]) -> list[Write]:
    """The writes that add these totals to the shard's, and to its cache."""
    if not quarters:
        return []
    by_market = defaultdict(list)
    for quarter, tables in quarters.items():
        by_market[quarter.market].append((quarter.day, tables))
    own, sums = among(by_market), {quarter: dict(tables) for quarter, tables in quarters.items()}
    for row in database.find(QUARTERS, shard=shard, start={q.start for q in quarters}, **own):
        if row.table_id in (tables := sums.get(Quarter(market_of(row), row.day, row.start), {})):
            tables[row.table_id] += _totals_in(row)
    first = min(quarter.day for quarter in quarters)
    cached = _cache(database.read(_LATER_DAYS, shard=shard, first=first, **own))
    days = {market: with_added(cached[market], each) for market, each in by_market.items()}
    return [saved_quarters(shard, sums), saved_days(shard, days)]


def saved_quarters(shard: int, quarters: Mapping[Quarter, ByTable]) -> Write:
    rows = [
        {"shard": shard, "start": start, "day": day, "table_id": table}
        | asdict(market)
        | asdict(totals)
        for (market, day, start), tables in quarters.items()
        for table, totals in tables.items()
    ]
    return Upsert(QUARTERS, rows)


def load_days(database: Database, shard: int) -> dict[Market, Days]:
    """A shard's whole cache."""
    return _cache(database.find(DAYS, shard=shard))


def saved_days(shard: int, cache: Mapping[Market, Days]) -> Write:
    rows = [
        {"shard": shard, "day": day, "table_id": table, **asdict(market), **asdict(totals.within)}
        | {"earlier": msgspec.json.encode(totals.earlier)}
        for market, days in cache.items()
        for table, by_day in days.items()
        for day, totals in by_day.items()
    ]
    return Upsert(DAYS, rows)


def quarters_by_day(database: Database, shard: int) -> BySpan:
    """One shard's days, summed without the cache."""
    return _by_span(database.read(_QUARTERS_BY_DAY, shard=shard))


def before(database: Database, selection: Selection, day: str) -> dict[Market, ByTable]:
    """The totals of all days before `day`."""
    sums: dict[Market, ByTable] = defaultdict(dict)
    query = _BEFORE.where(*selected(_ENDS, selection))
    for *market, table, stored in database.read(query, first=day):
        tables, earlier = sums[Market(*market)], _earlier(stored)
        tables[table] = tables[table] + earlier if table in tables else earlier
    return sums


def largest_by_table(
    database: Database, selection: Selection, period: Period
) -> dict[tuple[Market, str], int]:
    """The largest win at each table in the period, or 0."""
    query = _LARGEST_WINS.where(*selected(DAYS, selection))
    rows = database.read(query, first=str(period.first), last=str(period.last))
    return defaultdict(int, {(Market(*market), table): win for *market, table, win in rows})


def by_span(database: Database, selection: Selection, period: Period, kind: int) -> BySpan:
    """The totals of each day or month with any play. For hours, those of each quarter hour."""
    # With bound numbers, PostgreSQL would not see that it selects what it groups by.
    days = func.substr(_d.day, literal_column("1"), literal_column(str(kind)))
    table, span = (QUARTERS, _q.start) if kind == HOUR else (DAYS, days)
    within = table.c.day >= str(period.first), table.c.day <= str(period.last)
    return _by_span(database.read(_summed(table, span).where(*within, *selected(table, selection))))


def _by_span(rows: Iterable[Any]) -> BySpan:
    spans: BySpan = defaultdict(lambda: defaultdict(dict))
    for brand, currency, decimals, span, table, *figures in rows:
        spans[Market(brand, currency, decimals)][span][table] = Totals(*figures)
    return spans


def _cache(rows: Iterable[Any]) -> dict[Market, Days]:
    cache: dict[Market, Days] = defaultdict(dict)
    for row in rows:
        days = cache[market_of(row)].setdefault(row.table_id, {})
        days[row.day] = DayTotals(_earlier(row.earlier), _totals_in(row))
    return cache


def _totals_in(row: Any) -> Totals:
    return Totals(*_figures_of(row))


def _earlier(stored: bytes) -> Totals:
    """The stored totals, or zeros if they cannot be read, so that the damage shows as a break."""
    try:
        return _decode(stored)
    except (ValueError, TypeError):
        return Totals()
