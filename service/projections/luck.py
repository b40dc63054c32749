"""The luck monitor: test each player's luck, and sum each table's return."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date

import msgspec
from msgspec import Struct
from sqlalchemy import Index, LargeBinary, Text, bindparam, func, select

from service.clock import day_of
from service.domain.game.tables import Table
from service.domain.odds.alarms import Alarm
from service.domain.odds.control_limit import Volume
from service.domain.odds.dealt import HandSoFar, PlayedHand, settled_hands
from service.domain.odds.luck import Luck, observe
from service.domain.odds.luck_report import LuckReport, compile_report, week_ending
from service.log.envelope import history_of
from service.projections.batch import Batch
from service.store.database.connection import Database, Upsert, Write
from service.store.database.schema import ExactSum, Name, Whole, column, key, sharded_table
from service.store.database.states import StateTable
from service.store.versions import version_of

ALL_TIME = ""  # in place of a day
Volumes = dict[tuple[str, str], Volume]  # by table and day


class PlayerLuck(Struct):
    """One player's tests, and the hand that they have open."""

    luck: Luck = Luck()
    hand: HandSoFar | None = None


_FIGURES = Volume.__struct_fields__
PLAYERS = StateTable("luck_states", PlayerLuck)
VOLUMES = sharded_table(
    "table_volumes",
    key("day", Name),
    key("table_id", Name),
    *(column(name, Name if name == "latest" else Whole) for name in _FIGURES),
    Index("table_volumes_by_day", "day"),
)
ALARMS = sharded_table(
    "luck_alarms",
    key("day", Name),
    key("player", Name),
    key("kind", Text),
    column("alarm", LargeBinary),
    Index("luck_alarms_by_day", "day"),
)
TABLES = (PLAYERS.table, VOLUMES, ALARMS)

_v, _DAYS = VOLUMES.c, bindparam("days", type_=Name, expanding=True)
_OF_SHARD = select(_v.table_id, _v.day, *(_v[name] for name in _FIGURES)).where(
    _v.shard == bindparam("shard"), _v.day.in_(_DAYS)
)
_SUMS = (func.max(_v[n]) if n in ("largest_stake", "latest") else ExactSum(_v[n]) for n in _FIGURES)
_SUMMED = select(_v.table_id, _v.day, *_SUMS).where(_v.day.in_(_DAYS)).group_by(_v.table_id, _v.day)
_ALARMS = select(ALARMS.c.alarm).where(ALARMS.c.day.in_(_DAYS)).order_by(*ALARMS.primary_key)


def volumes(database: Database, days: Iterable[str], shard: int | None = None) -> Volumes:
    """The volume of play on these days, in one shard or summed over all."""
    query, values = (_SUMMED, {}) if shard is None else (_OF_SHARD, {"shard": shard})
    rows = database.read(query, days=list(days), **values)
    return defaultdict(Volume, {(table, day): Volume(*sums) for table, day, *sums in rows})


def saved_volumes(shard: int, sums: Mapping[tuple[str, str], Volume]) -> Write:
    rows = [
        {"shard": shard, "day": day, "table_id": table, **msgspec.structs.asdict(volume)}
        for (table, day), volume in sums.items()
    ]
    return Upsert(VOLUMES, rows)


def alarms(database: Database, days: Sequence[str]) -> list[Alarm]:
    rows = database.read(_ALARMS, days=days)
    return [msgspec.json.decode(alarm, type=Alarm) for (alarm,) in rows]


def saved_alarms(shard: int, raised: Iterable[Alarm]) -> Write:
    rows = [
        {
            "shard": shard,
            "day": day_of(alarm.at),
            "player": alarm.player,
            "kind": alarm.kind.value,
            "alarm": msgspec.json.encode(alarm),
        }
        for alarm in raised
    ]
    return Upsert(ALARMS, rows)


class LuckMonitor:
    name = "luck"
    version = version_of(1, PlayerLuck, Alarm, Volume)
    tables = TABLES

    def __init__(self, database: Database) -> None:
        self._database = database

    def digest(self, batch: Batch) -> Sequence[Write]:
        shard, records = batch.shard, [entry.record for entry in batch.entries]
        histories = {record.history for record in records}
        watched = defaultdict(PlayerLuck, PLAYERS.load(self._database, shard, histories))
        open_hands = {history: each.hand for history, each in watched.items() if each.hand}
        hands = list(settled_hands(records, open_hands))
        for history in histories:
            watched[history].hand = open_hands.get(history)
        raised = [
            alarm for hand in hands for alarm in _test(watched[history_of(hand.player)], hand)
        ]
        return [
            PLAYERS.saved(shard, watched),
            saved_alarms(shard, raised),
            *([self._sum_tables(shard, hands)] if hands else []),
        ]

    def report(self, tables: Iterable[Table], last_day: date) -> LuckReport:
        """The week that ends on `last_day`, as far as the monitor has read."""
        days = week_ending(last_day)
        sums = volumes(self._database, [ALL_TIME, *days])
        by_day = defaultdict(Volume, {(table, day or None): v for (table, day), v in sums.items()})
        return compile_report(tables, days, by_day, alarms(self._database, days))

    def _sum_tables(self, shard: int, hands: list[PlayedHand]) -> Write:
        added: Volumes = defaultdict(Volume)
        for hand in hands:
            volume = Volume.of_hand(hand.bet.stake, hand.settled.payout, hand.at)
            added[hand.bet.table, day_of(hand.at)] += volume
        for (table, _), volume in list(added.items()):
            added[table, ALL_TIME] += volume
        stored = volumes(self._database, {day for _, day in added}, shard)
        return saved_volumes(shard, {key: stored[key] + added[key] for key in added})


def _test(watched: PlayerLuck, hand: PlayedHand) -> Iterator[Alarm]:
    bet = hand.bet
    watched.luck, raised = observe(watched.luck, bet.terms, hand.rows)
    for kind, detail in raised.items():
        yield Alarm(
            kind=kind, player=hand.player, table=bet.table, hand=bet.hand, at=hand.at, detail=detail
        )
