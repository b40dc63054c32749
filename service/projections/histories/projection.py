"""The database's indexes of each history: positions, hands, rounds, transfers and actions."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec import Struct

from service.domain.audit.faults import NONSENSE
from service.domain.audit.trail import scope_of
from service.domain.events.declaration import Scope
from service.domain.events.records import Entry
from service.domain.ledger.rounds import Round
from service.domain.ledger.wallet_breaks import is_late_answer
from service.domain.markets import Market, account_market
from service.domain.player.evolve import evolve
from service.domain.player.state import Hand, Player
from service.log.envelope import PLAYER, CorruptLog
from service.projections.batch import Batch
from service.projections.histories import (
    accounts,
    actions,
    currency,
    hands,
    late_answers,
    rounds,
    staff_play,
)
from service.store.database import positions, transfers
from service.store.database.connection import Database, Write
from service.store.database.states import StateTable
from service.store.versions import version_of


class Indexed(Struct, gc=False):
    """A history as far as it is indexed: `count` events, the last few of them at `positions`.

    The house's history is indexed too. Its `player` never exists.
    """

    player: Player
    count: int = 0
    positions: list[int] = []
    opened_at: str = ""


STATES = StateTable("history_states", Indexed)


class HistoryIndex:
    name = positions.NAME
    version = version_of(4, Indexed, Round)
    tables = (
        STATES.table,
        positions.TABLE,
        hands.TABLE,
        transfers.TABLE,
        accounts.TABLE,
        actions.TABLE,
        staff_play.TABLE,
        late_answers.TABLE,
        rounds.TABLE,
        currency.TABLE,
    )

    def __init__(self, database: Database, home: Callable[[], Market]) -> None:
        self._database, self._home = database, home

    def digest(self, batch: Batch) -> Sequence[Write]:
        shard, entries, histories = batch.shard, batch.entries, defaultdict(list)
        for entry in entries:
            histories[entry.record.history].append(entry)
        states = STATES.load(self._database, shard, histories)
        settled: list[tuple[str, int, Hand]] = []
        moved: list[tuple[int, Entry]] = []
        late: list[Entry] = []
        placed = []
        for history, own in histories.items():
            state = states.get(history) or Indexed(Player(history.removeprefix(PLAYER)))
            player, count = _fold(state.player, own, settled, moved, late), state.count + len(own)
            recent = [*state.positions, *(entry.position for entry in own)]
            placed.append((history, count, recent))
            opened_at = state.opened_at or own[0].record.at
            states[history] = Indexed(
                player, count, positions.in_last_row(count, recent), opened_at
            )
        markets = {name: account_market(self._home(), each.player) for name, each in states.items()}
        return [
            STATES.saved(shard, states),
            positions.saved(shard, placed),
            hands.saved(shard, markets, settled),
            transfers.saved(shard, moved),
            rounds.saved(self._database, shard, markets, entries),
            currency.saved(shard, entries),
            late_answers.saved(shard, late),
            accounts.saved(
                shard,
                markets,
                ((s.player, s.opened_at) for s in states.values() if s.player.exists),
            ),
            *self._trail(shard, markets, entries),
        ]

    def _trail(
        self, shard: int, markets: dict[str, Market], entries: list[Entry]
    ) -> tuple[Write, Write]:
        listed = [(scope, entry) for entry in entries if (scope := scope_of(entry.record))]
        play = (entry for scope, entry in listed if scope is Scope.ALL)
        others = (entry for scope, entry in listed if scope is not Scope.ALL)
        return actions.saved(shard, markets, others), staff_play.saved(
            self._database, shard, markets, play
        )


def _fold(
    player: Player,
    entries: list[Entry],
    settled: list[tuple[str, int, Hand]],
    moved: list[tuple[int, Entry]],
    late: list[Entry],
) -> Player:
    """The player after `entries`, whose hands, transfers and late answers join the lists."""
    for entry in entries:
        with suppress(CorruptLog, *NONSENSE):  # the house's, or one that the verifier reports
            before, player = player, evolve(player, entry)
            if player.transfers != before.transfers:
                moved.append((player.transfers, entry))
            elif player.hand and player.hand.settled and before.open_hand:
                settled.append((player.id, entry.position, player.hand))
            elif player.wallet and is_late_answer(before, entry.record.data):
                late.append(entry)
    return player
