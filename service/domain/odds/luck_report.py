"""Each table's actual return against its ceiling, and the alarms of one week."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import date, timedelta
from itertools import product

from msgspec import Struct
from msgspec.structs import asdict

from service.domain.game.tables import Table
from service.domain.money import Money
from service.domain.odds.alarms import Alarm, AlarmKind
from service.domain.odds.control_limit import Volume, control_limit

DAYS = 7
MOST_ALARMS = 100

PeriodVolumes = dict[tuple[str, str | None], Volume]
"""Volumes by table and day. The day None is all time."""


class Reading(Struct, frozen=True):
    hands: int
    stakes: int
    payouts: int
    actual_return: float | None
    limit: float | None
    above_limit: bool


class DayReading(Reading, frozen=True):
    day: str


class TableLuck(Struct, frozen=True):
    table: str
    currency: str
    decimals: int
    ceiling: float | None
    all_time: Reading
    days: list[DayReading]


class LuckReport(Struct, frozen=True):
    """`alarm_counts` counts every alarm, and `alarms` holds the newest."""

    tables: list[TableLuck]
    alarm_counts: dict[AlarmKind, int]
    alarms: list[Alarm]


def week_ending(last_day: date) -> list[str]:
    last_day = max(last_day, date.min + timedelta(DAYS))
    return [(last_day - timedelta(back)).isoformat() for back in reversed(range(DAYS))]


def compile_report(
    tables: Collection[Table],
    days: list[str],
    volumes: Mapping[Money, PeriodVolumes],
    raised: Iterable[Alarm],
) -> LuckReport:
    """Build the report. A player who set off one test many times gets only its latest alarm."""
    table_luck = []
    alarms = list({(a.player, a.kind): a for a in sorted(raised, key=_age)}.values())
    for (money, own), table in product(volumes.items(), tables):
        table_luck.append(luck := _table_luck(table, money, days, own))
        alarms += _table_alarms(luck, own)
    counts = Counter(alarm.kind for alarm in alarms)
    newest = sorted(alarms, key=_age, reverse=True)[:MOST_ALARMS]
    return LuckReport(table_luck, {kind: counts[kind] for kind in AlarmKind}, newest)


def read(volume: Volume, ceiling: float | None) -> Reading:
    """Compare a volume's return with the control limit for a best return of `ceiling`."""
    if not volume.hands:
        return Reading(0, 0, 0, None, None, False)
    actual = volume.payouts / volume.stakes
    limit = None if ceiling is None else control_limit(volume, ceiling)
    above_limit = limit is not None and actual > limit
    return Reading(volume.hands, volume.stakes, volume.payouts, actual, limit, above_limit)


def _table_luck(table: Table, money: Money, days: list[str], volumes: PeriodVolumes) -> TableLuck:
    ceiling = table.best_return.high if table.best_return else None

    def reading(day: str | None) -> Reading:
        return read(volumes.get((table.id, day), Volume()), ceiling)

    daily = [DayReading(**asdict(reading(day)), day=day) for day in days]
    return TableLuck(table.id, money.currency, money.decimals, ceiling, reading(None), daily)


def _table_alarms(luck: TableLuck, volumes: PeriodVolumes) -> Iterator[Alarm]:
    for day, reading in [(None, luck.all_time), *((each.day, each) for each in luck.days)]:
        if reading.above_limit:
            when = f"on {day}" if day else "in all"
            detail = (
                f"{reading.hands:,} hands in {luck.currency} {when} returned"
                f" {reading.actual_return:.1%}. Best play averages {luck.ceiling:.1%} at most,"
                f" and luck explains up to {reading.limit:.1%}."
            )
            at = volumes[luck.table, day].latest
            yield Alarm(
                kind=AlarmKind.TABLE_RETURN, table=luck.table, day=day, at=at, detail=detail
            )


def _age(alarm: Alarm) -> tuple[str, int, str, str]:
    return alarm.at, alarm.hand or 0, alarm.player or "", alarm.kind
