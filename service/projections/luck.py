"""The luck monitor: test each player's luck, and sum each table's return."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date

import msgspec
from msgspec import Struct, field
from msgspec.structs import asdict
from sqlalchemy import Index, LargeBinary, Text, func, select

from service.clock import local_day
from service.domain.events.batch import Batch
from service.domain.events.player import AccountOpened
from service.domain.game.tower import Outcome
from service.domain.house.state import House
from service.domain.markets import Market, Selection, account_market
from service.domain.money import Money
from service.domain.odds.alarms import Alarm
from service.domain.odds.control_limit import Volume
from service.domain.odds.dealt import HandSoFar, PlayedHand, settled_hands
from service.domain.odds.luck import Luck, observe
from service.domain.odds.luck_report import LuckReport, PeriodVolumes, compile_report, week_ending
from service.log.envelope import history_of
from service.store.database.connection import Database, Upsert, Write
from service.store.database.markets import among, market_columns, market_of, selected
from service.store.database.schema import ExactSum, Name, Whole, column, key, one_of, sharded_table
from service.store.database.states import StateTable
from service.store.versions import version_of

ALL_TIME = ""  # in place of a day
Volumes = dict[tuple[Market, str, str], Volume]  # by market, table and local day


class PlayerLuck(Struct):
    """One player's tests, and the hand that they have open."""

    luck: Luck = Luck()
    hand: HandSoFar | None = None
    opened: AccountOpened = field(default_factory=AccountOpened)


_FIGURES = Volume.__struct_fields__
PLAYERS = StateTable("luck_states", PlayerLuck)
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
TABLES = (PLAYERS.table, VOLUMES, ALARMS)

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
    """The week that ends on `last_day`, as far as the monitor has read."""
    days = week_ending(last_day)
    sums = volumes(database, selection, [ALL_TIME, *days])
    by_money = {market.money: sums[market.money] for market in selection.markets(house)}
    return compile_report(house.tables.values(), days, by_money, alarms(database, selection, days))


def alarms(database: Database, selection: Selection, days: Sequence[str]) -> list[Alarm]:
    """The players' alarms of these local days."""
    rows = database.read(_ALARMS.where(*selected(ALARMS, selection)), days=days)
    return [msgspec.json.decode(alarm, type=Alarm) for (alarm,) in rows]


class LuckMonitor:
    name = "luck"
    version = version_of(3, PlayerLuck, Alarm, Volume)
    tables = TABLES

    def __init__(self, database: Database, home: Callable[[], Market]) -> None:
        self._database, self._home = database, home

    def digest(self, batch: Batch) -> Sequence[Write]:
        shard, records = batch.shard, [entry.record for entry in batch.entries]
        histories = {record.history for record in records}
        watched = defaultdict(PlayerLuck, PLAYERS.load(self._database, shard, histories))
        for record in records:
            if isinstance(record.data, AccountOpened):
                watched[record.history].opened = record.data
        open_hands = {history: each.hand for history, each in watched.items() if each.hand}
        added: Volumes = defaultdict(Volume)
        raised = []
        for hand in settled_hands(records, open_hands):
            player = watched[history_of(hand.player)]
            market = account_market(self._home(), player.opened)
            day = local_day(hand.at, player.opened.time_zone)
            if hand.settled.outcome is not Outcome.VOID:  # a refund says nothing of the return
                volume = Volume.of_hand(hand.bet.stake, hand.settled.payout, hand.at)
                added[market, hand.bet.table, day] += volume
            raised += [_alarm_row(shard, market, day, alarm) for alarm in _test(player, hand)]
        for history in histories:
            watched[history].hand = open_hands.get(history)
        return [PLAYERS.saved(shard, watched), Upsert(ALARMS, raised), self._summed(shard, added)]

    def _summed(self, shard: int, sums: Volumes) -> Write:
        """Add each day's volumes to those of all time, and both to what is stored."""
        for (market, table, _), volume in list(sums.items()):
            sums[market, table, ALL_TIME] += volume
        markets, days = {market for market, _, _ in sums}, {day for _, _, day in sums}
        for row in self._database.find(VOLUMES, shard=shard, day=days, **among(markets)):
            if (name := (market_of(row), row.table_id, row.day)) in sums:
                sums[name] += Volume(*row[-len(_FIGURES) :])
        rows = [
            {"shard": shard, "day": day, "table_id": table, **asdict(market), **asdict(volume)}
            for (market, table, day), volume in sums.items()
        ]
        return Upsert(VOLUMES, rows)


def _test(watched: PlayerLuck, hand: PlayedHand) -> Iterator[Alarm]:
    bet = hand.bet
    watched.luck, raised = observe(watched.luck, bet.terms, hand.rows)
    for kind, detail in raised.items():
        yield Alarm(
            kind=kind, player=hand.player, table=bet.table, hand=bet.hand, at=hand.at, detail=detail
        )


def _alarm_row(shard: int, market: Market, day: str, alarm: Alarm) -> dict[str, object]:
    named = {"shard": shard, "day": day, "player": alarm.player, "kind": alarm.kind.value}
    return named | asdict(market) | {"alarm": msgspec.json.encode(alarm)}
