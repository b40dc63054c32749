"""The luck monitor: the reader that tests each player's luck and sums each table's return."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import TypeVar

import msgspec

from service.adapters.log import IndexIncomplete, Log
from service.adapters.redis.keys import ShardKeys, keys_of
from service.adapters.redis.scripts import Command, set_fields
from service.clock import day_of
from service.domain.game.tables import Table
from service.domain.odds.alarms import Alarm
from service.domain.odds.control_limit import Volume
from service.domain.odds.dealt import OpenHand, PlayedHand, readable, settled_hands
from service.domain.odds.luck import Luck, observe
from service.domain.odds.luck_report import LuckReport, compile_report, week_ending
from service.projections.runner import Batch

_Value = TypeVar("_Value")


class LuckMonitor:
    """Values are stored as JSON, because sums of squares outgrow 64 bits."""

    name = "luck"

    def __init__(self, log: Log) -> None:
        self._log = log

    def digest(self, batch: Batch) -> Sequence[Command]:
        records, key = list(readable(raw for _, raw in batch.lines)), self._key(batch.keys, "open")
        open_hands = self._load(batch.keys, key, {record.history for record in records}, OpenHand)
        were_open = sorted(open_hands)
        hands = list(settled_hands(records, open_hands))
        return [
            *(("HDEL", key, history) for history in were_open if history not in open_hands),
            *_stored(key, open_hands),
            *self._test_players(batch.keys, hands),
            *self._sum_tables(batch.keys, hands),
        ]

    def report(self, tables: Iterable[Table], last_day: date) -> LuckReport:
        """The week that ends on `last_day`, as far as the monitor has read."""
        days = week_ending(last_day)
        volumes: dict[tuple[str, str | None], Volume] = defaultdict(Volume)
        for day in (None, *days):
            for table, volume in self._gather("volumes", day, Volume):
                volumes[table, day] += volume
        alarms = [alarm for day in days for _, alarm in self._gather("alarms", day, Alarm)]
        return compile_report(tables, days, volumes, alarms)

    def _test_players(self, keys: ShardKeys, hands: list[PlayedHand]) -> list[Command]:
        key, writes = self._key(keys, "players"), []
        luck = self._load(keys, key, {hand.player for hand in hands}, Luck)
        for hand in hands:
            player, bet = hand.player, hand.bet
            luck[player], raised = observe(luck.get(player, Luck()), bet.terms, hand.rows)
            for kind, detail in raised.items():
                alarm = Alarm(
                    kind=kind,
                    player=player,
                    table=bet.table,
                    hand=bet.hand,
                    at=hand.at,
                    detail=detail,
                )
                alarms = self._key(keys, "alarms", day_of(hand.at))
                writes += _stored(alarms, {f"{player} {kind}": alarm})
        return writes + _stored(key, luck)

    def _sum_tables(self, keys: ShardKeys, hands: list[PlayedHand]) -> list[Command]:
        added: dict[str | None, dict[str, Volume]] = defaultdict(lambda: defaultdict(Volume))
        for hand in hands:
            volume = Volume.of_hand(hand.bet.stake, hand.settled.payout, hand.at)
            for day in (None, day_of(hand.at)):
                added[day][hand.bet.table] += volume
        writes = []
        for day, volumes in added.items():
            key = self._key(keys, "volumes", day)
            for table, volume in self._load(keys, key, volumes, Volume).items():
                volumes[table] += volume
            writes += _stored(key, volumes)
        return writes

    def _key(self, keys: ShardKeys, name: str, day: str | None = None) -> str:
        return keys.view(self.name, f"{name}:{day}" if day else name)

    def _load(
        self, keys: ShardKeys, key: str, wanted: Iterable[str], kind: type[_Value]
    ) -> dict[str, _Value]:
        fields = list(wanted)
        values = self._log.connection.call("HMGET", key, *fields) if fields else []
        pairs = zip(fields, values, strict=True)
        return {field: _read(keys.shard, value, kind) for field, value in pairs if value}

    def _gather(self, name: str, day: str | None, kind: type[_Value]) -> list[tuple[str, _Value]]:
        """Every field of one hash of each shard."""
        keys = [self._key(keys_of(shard), name, day) for shard in range(self._log.shards)]
        return [
            (field.decode(), _read(shard, value, kind))
            for shard, reply in enumerate(self._log.connection.run([("HGETALL", k) for k in keys]))
            for field, value in zip(reply[::2], reply[1::2], strict=True)
        ]


def _read(shard: int, stored: bytes, kind: type[_Value]) -> _Value:
    try:
        return msgspec.json.decode(stored, type=kind)
    except ValueError:
        raise IndexIncomplete(shard) from None


def _stored(key: str, values: Mapping[str, object]) -> list[Command]:
    return set_fields(key, {field: msgspec.json.encode(value) for field, value in values.items()})
