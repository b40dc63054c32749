"""The luck monitor's tables: each table's return, and the alarms that players have set off."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date

import msgspec
from msgspec.structs import asdict
from sqlalchemy import Index, LargeBinary, Text, func, select

from schemas.limits import MAX_AMOUNT
from service.clock import local_day
from service.domain.events.player import HandSettled
from service.domain.events.records import Entry
from service.domain.game.tower import Outcome
from service.domain.house.state import House
from service.domain.markets import Market, Selection, account_market
from service.domain.money import Money
from service.domain.odds.alarms import Alarm
from service.domain.odds.control_limit import Volume
from service.domain.odds.luck_report import LuckReport, PeriodVolumes, compile_report, week_ending
from service.domain.player.state import Player
from service.store.database.connection import Database, Upsert, Write
from service.store.database.markets import among, market_columns, market_of, selected
from service.store.database.schema import ExactSum, Name, Whole, column, key, one_of, sharded_table

ALL_TIME = ""  # in place of a day
_FIGURES = Volume.__struct_fields__

VOLUMES = sharded_table(
    "table_volumes",
    key("day", Name),
    *market_columns(primary_key=True),
    key("table_id", Name),
    *(column(name, Name if name == "latest" else Whole) for name in _FIGURES),
    Index("table_volumes_by_day", "day", "brand", "currency"),
)
ALARMS = sharded_table(
    "luck_alarms",
    key("day", Name),
    key("player", Name),
    key("kind", Text),
    column("alarm", LargeBinary),
    *market_columns(),
    Index("luck_alarms_by_day", "day"),
)

_v = VOLUMES.c
_SUMS = (func.max(_v[n]) if n in ("largest_stake", "latest") else ExactSum(_v[n]) for n in _FIGURES)
_GROUPS = (_v.currency, _v.decimals, _v.table_id, _v.day)
_SUMMED = select(*_GROUPS, *_SUMS).where(one_of(_v.day, "days")).group_by(*_GROUPS)
_ALARMS = select(ALARMS.c.alarm).where(one_of(ALARMS.c.day, "days")).order_by(*ALARMS.primary_key)


def volumes(
    database: Database, selection: Selection, days: Iterable[str]
) -> dict[Money, PeriodVolumes]:
    """The selected markets' play on these days, summed for each currency."""
    found: dict[Money, PeriodVolumes] = defaultdict(dict)
    rows = database.read(_SUMMED.where(*selected(VOLUMES, selection)), days=list(days))
    for currency, decimals, table, day, *sums in rows:
        found[Money(currency, decimals)][table, day or None] = Volume(*sums)
    return found


def luck_report(
    database: Database, house: House, selection: Selection, last_day: date
) -> LuckReport:
    """The week that ends on `last_day`, as far as the verifier has read."""
    days = week_ending(last_day)
    sums = volumes(database, selection, [ALL_TIME, *days])
    by_money = {market.money: sums[market.money] for market in selection.markets(house)}
    return compile_report(house.tables.values(), days, by_money, alarms(database, selection, days))


def alarms(database: Database, selection: Selection, days: Sequence[str]) -> list[Alarm]:
    """The players' alarms of these local days."""
    rows = database.read(_ALARMS.where(*selected(ALARMS, selection)), days=days)
    return [msgspec.json.decode(alarm, type=Alarm) for (alarm,) in rows]


def added_volumes(
    database: Database, shard: int, home: Market, booked: Iterable[tuple[Entry, Player]]
) -> Write:
    """Add each settled hand to its day's volume, and to that of all time.

    A void says nothing of the return, and a stake that no table takes could overflow the limit.
    """
    sums = defaultdict[tuple[Market, str, str], Volume](Volume)
    for entry, player in booked:
        end, hand = entry.record.data, player.hand
        if not (hand and isinstance(end, HandSettled)):
            continue
        if end.outcome is not Outcome.VOID and hand.bet.stake <= MAX_AMOUNT:
            volume = Volume.of_hand(hand.bet.stake, end.payout, hand.at)
            for day in (local_day(hand.at, player.time_zone), ALL_TIME):
                sums[account_market(home, player), hand.bet.table, day] += volume
    markets, days = {market for market, _, _ in sums}, {day for _, _, day in sums}
    for row in database.find(VOLUMES, shard=shard, day=days, **among(markets)):
        if (name := (market_of(row), row.table_id, row.day)) in sums:
            sums[name] += Volume(*row[-len(_FIGURES) :])
    rows = [
        {"shard": shard, "day": day, "table_id": table, **asdict(market), **asdict(volume)}
        for (market, table, day), volume in sums.items()
    ]
    return Upsert(VOLUMES, rows)


def saved_alarms(shard: int, home: Market, raised: Iterable[tuple[Alarm, Player]]) -> Write:
    rows = [
        {
            "shard": shard,
            "day": local_day(alarm.at, player.time_zone),
            "player": alarm.player,
            "kind": alarm.kind.value,
            "alarm": msgspec.json.encode(alarm),
            **asdict(account_market(home, player)),
        }
        for alarm, player in raised
    ]
    return Upsert(ALARMS, rows)
