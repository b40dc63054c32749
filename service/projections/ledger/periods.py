"""Read the totals of a period. The cost does not depend on how much was played before it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from service.domain.house.state import House
from service.domain.ledger.figures import Summary, running
from service.domain.ledger.period import ONE_DAY, Period
from service.domain.ledger.totals import ByTable, total_by_table
from service.domain.markets import Market, Selection
from service.projections.ledger import totals
from service.store.database.connection import Database


class Step(NamedTuple):
    """One market's figures for one span, whose `start` is in local time."""

    market: Market
    start: datetime
    figures: Summary


def summaries(database: Database, selection: Selection, period: Period) -> dict[Market, Summary]:
    """Each market's figures for these dates in its own time zone. One with no play has zeros."""
    with database.snapshot():
        before = totals.before(database, selection, str(period.first))
        after = totals.before(database, selection, str(period.last + ONE_DAY))
        wins = totals.largest_by_table(database, selection, period)
    found: dict[Market, Summary] = defaultdict(lambda: Summary({}, {}))
    for market, tables in after.items():
        earlier = before[market]
        within = {
            table: sums.since(earlier[table], wins[market, table]) for table, sums in tables.items()
        }
        found[market] = Summary(earlier, within)
    return found


def series(
    database: Database, house: House, selection: Selection, period: Period, kind: int
) -> Iterator[Step]:
    """Each market's local hours, days or months. A month at either end may be part of one."""
    with database.snapshot():
        before = totals.before(database, selection, str(period.first))
        within = totals.by_span(database, selection, period, kind)
    for market in selection.markets(house):
        zone = house.brands[market.brand].time_zone
        spans = period.in_zone(zone).spans(kind)
        steps = running(before[market], _gathered(within[market], list(spans)))
        for start, figures in zip(spans.values(), steps, strict=True):
            yield Step(market, datetime.fromisoformat(start).astimezone(ZoneInfo(zone)), figures)


def _gathered(parts: Mapping[str, ByTable], spans: list[str]) -> Iterator[ByTable]:
    """Add each part to the last span that starts no later than it does."""
    gathered: list[list[ByTable]] = [[] for _ in spans]
    for start, tables in parts.items():
        gathered[bisect_right(spans, start) - 1].append(tables)
    return map(total_by_table, gathered)
