"""The database's indexes of each history: positions, hands, rounds, transfers and actions."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from service.domain.audit.faults import NONSENSE
from service.domain.audit.trail import scope_of
from service.domain.events.batch import Batch
from service.domain.events.declaration import Scope
from service.domain.events.records import Entry
from service.domain.ledger.rounds import Round
from service.domain.ledger.wallet_breaks import is_late_answer
from service.domain.markets import Market, account_market
from service.domain.player.evolve import evolve
from service.domain.player.state import Hand, Player
from service.log.envelope import PLAYER, CorruptLog
from service.projections.histories import (
    accounts,
    actions,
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
    version = version_of(5, Indexed, Round)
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
    )

    def __init__(self, database: Database, home: Callable[[], Market], stretch: int = 256) -> None:
        """`stretch` is how many positions a row of `staff_play` may span."""
        self._database, self._home, self._stretch = database, home, stretch

    def digest(self, batch: Batch) -> Sequence[Write]:
        database, shard, entries = self._database, batch.shard, batch.entries
        states = STATES.load(database, shard, {entry.record.history for entry in entries})
        found = _fold(states, entries)
        placed = [(history, each.count, each.positions) for history, each in states.items()]
        for each in states.values():
            each.positions = positions.in_last_row(each.count, each.positions)
        home = self._home()
        markets = {history: account_market(home, each.player) for history, each in states.items()}
        opened = [(each.player, each.opened_at) for each in states.values() if each.player.exists]
        return [
            STATES.saved(shard, states),
            positions.saved(shard, placed),
            accounts.saved(shard, markets, opened),
            hands.saved(shard, markets, found.hands),
            transfers.saved(shard, home, found.transfers),
            late_answers.saved(shard, found.late_answers),
            actions.saved(shard, markets, found.actions),
            staff_play.saved(database, shard, markets, found.staff_play, self._stretch),
            rounds.saved(database, shard, markets, entries),
        ]


class _Found(Struct):
    """What a batch holds for each table."""

    hands: list[tuple[str, int, Hand]] = []
    transfers: list[tuple[int, Entry]] = []
    late_answers: list[Entry] = []
    actions: list[Entry] = []
    staff_play: list[Entry] = []


def _fold(states: dict[str, Indexed], entries: list[Entry]) -> _Found:
    """Bring `states` up to the end of `entries`."""
    found = _Found()
    for entry in entries:
        record = entry.record
        if (state := states.get(record.history)) is None:
            new = Player(record.history.removeprefix(PLAYER))
            state = states[record.history] = Indexed(new, opened_at=record.at)
        state.count += 1
        state.positions.append(entry.position)
        if scope := scope_of(record):
            (found.staff_play if scope is Scope.ALL else found.actions).append(entry)
        before = state.player
        try:
            state.player = player = evolve(before, entry)
        except (CorruptLog, *NONSENSE):  # the house's event, or one that the verifier reports
            continue
        if player.transfers != before.transfers:
            found.transfers.append((player.transfers, entry))
        elif player.hand is not before.hand and player.hand and player.hand.settled:
            found.hands.append((player.id, entry.position, player.hand))
        elif player.wallet and is_late_answer(before, record.data):
            found.late_answers.append(entry)
    return found
