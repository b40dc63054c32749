"""The luck monitor's tables: each player's tests, each table's volume of play, and the alarms."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import msgspec
from msgspec import Struct
from sqlalchemy import Index, LargeBinary, Text, bindparam, func, select

from service.adapters.database.connection import Database, Upsert, Write
from service.adapters.database.schema import column, key, sharded_table
from service.adapters.database.states import StateTable
from service.adapters.database.types import ExactSum, Name, Whole
from service.clock import day_of
from service.domain.odds.alarms import Alarm
from service.domain.odds.control_limit import Volume
from service.domain.odds.dealt import HandSoFar
from service.domain.odds.luck import Luck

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
    """Of one shard, or summed over all."""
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
