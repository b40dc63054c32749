"""The cache over the quarter-hourly totals: each local day's sums, and those of all days before it.

The totals of any period are then the difference between two rows, however old the log is.
"""

from collections.abc import Iterable

from msgspec import Struct

from service.domain.ledger.totals import ByTable, Totals

END = "end"  # sorts after every day, so its `earlier` is the total of all time


class DayTotals(Struct, frozen=True):
    earlier: Totals
    within: Totals


Days = dict[str, dict[str, DayTotals]]
"""One shard's cache for a market, by table and day. A table has its days of play, and END."""


def with_added(cached: Days, added: Iterable[tuple[str, ByTable]]) -> Days:
    """The cache of the tables that `added` changes. Its items name their days.

    `cached` must hold every row from the first of those days on.
    """
    by_table: dict[str, dict[str, Totals]] = {}
    for day, tables in added:
        for table, totals in tables.items():
            days = by_table.setdefault(table, {})
            days[day] = days.get(day, Totals()) + totals
    return {table: _resummed(cached.get(table, {}), days) for table, days in by_table.items()}


def _resummed(cached: dict[str, DayTotals], added: dict[str, Totals]) -> dict[str, DayTotals]:
    earlier, days = cached[min(cached)].earlier if cached else Totals(), {}
    for day in sorted({*cached, *added, END}):
        within = added.get(day, Totals()) + (cached[day].within if day in cached else Totals())
        days[day] = DayTotals(earlier, within)
        earlier += within
    return days
