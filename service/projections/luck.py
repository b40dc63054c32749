"""The luck monitor: test each player's luck, and sum each table's return."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from service.adapters.database import luck
from service.adapters.database.connection import Database, Write
from service.adapters.database.luck import ALL_TIME, PlayerLuck
from service.adapters.versions import version_of
from service.clock import day_of
from service.domain.game.tables import Table
from service.domain.odds.alarms import Alarm
from service.domain.odds.control_limit import Volume
from service.domain.odds.dealt import PlayedHand, settled_hands
from service.domain.odds.luck import observe
from service.domain.odds.luck_report import LuckReport, compile_report, week_ending
from service.log.envelope import history_of
from service.projections.batch import Batch


class LuckMonitor:
    name = "luck"
    version = version_of(1, PlayerLuck, Alarm, Volume)
    tables = luck.TABLES

    def __init__(self, database: Database) -> None:
        self._database = database

    def digest(self, batch: Batch) -> Sequence[Write]:
        shard, records = batch.shard, [entry.record for entry in batch.entries]
        histories = {record.history for record in records}
        watched = defaultdict(PlayerLuck, luck.PLAYERS.load(self._database, shard, histories))
        open_hands = {history: each.hand for history, each in watched.items() if each.hand}
        hands = list(settled_hands(records, open_hands))
        for history in histories:
            watched[history].hand = open_hands.get(history)
        alarms = [
            alarm for hand in hands for alarm in _test(watched[history_of(hand.player)], hand)
        ]
        return [
            luck.PLAYERS.saved(shard, watched),
            luck.saved_alarms(shard, alarms),
            *([self._sum_tables(shard, hands)] if hands else []),
        ]

    def report(self, tables: Iterable[Table], last_day: date) -> LuckReport:
        """The week that ends on `last_day`, as far as the monitor has read."""
        days = week_ending(last_day)
        sums = luck.volumes(self._database, [ALL_TIME, *days])
        volumes = defaultdict(Volume, {(table, day or None): v for (table, day), v in sums.items()})
        return compile_report(tables, days, volumes, luck.alarms(self._database, days))

    def _sum_tables(self, shard: int, hands: list[PlayedHand]) -> Write:
        added: luck.Volumes = defaultdict(Volume)
        for hand in hands:
            volume = Volume.of_hand(hand.bet.stake, hand.settled.payout, hand.at)
            added[hand.bet.table, day_of(hand.at)] += volume
        for (table, _), volume in list(added.items()):
            added[table, ALL_TIME] += volume
        stored = luck.volumes(self._database, {day for _, day in added}, shard)
        return luck.saved_volumes(shard, {key: stored[key] + added[key] for key in added})


def _test(watched: PlayerLuck, hand: PlayedHand) -> Iterator[Alarm]:
    bet = hand.bet
    watched.luck, raised = observe(watched.luck, bet.terms, hand.rows)
    for kind, detail in raised.items():
        yield Alarm(
            kind=kind, player=hand.player, table=bet.table, hand=bet.hand, at=hand.at, detail=detail
        )
