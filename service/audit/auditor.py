"""Check the players' histories in one shard, an event at a time, trusting nothing but the log.

A fault is noted and the check goes on. Memory grows with players, not with events.
"""

from msgspec import Struct
from msgspec.structs import replace

from service.audit.faults import Fault, FaultKind, Objection
from service.audit.legality import check_event, due_after
from service.house.timeline import Timeline
from service.log.records import CorruptLog, Entry, check_link, head_of, player_of, shard_of
from service.player.evolve import evolve
from service.player.state import Player
from service.refusals import Refusal

# What the engine raises on values that no server wrote: a 13th month, a deck of three cards.
_NONSENSE = (ArithmeticError, LookupError, ValueError)


class Audited(Struct, frozen=True, gc=False):
    """A player as far as checked. `due` is the type of event that must come next, if any."""

    player: Player
    due: str | None = "AccountOpened"
    settled: int = 0


class Auditor:
    def __init__(self, house: Timeline, shard: int, histories: dict[str, Audited]) -> None:
        self.house, self.shard, self.histories = house, shard, histories
        self.faults: list[Fault] = []

    def check(self, entry: Entry) -> None:
        """Check the next event of a player's history."""
        record = entry.record
        audited = self.histories.get(record.history) or self._meet(entry)
        player = audited.player
        try:
            check_link(player.head, record)
        except CorruptLog as error:
            self._note(FaultKind.BROKEN_CHAIN, str(error), entry, player)
            if record.seq <= player.head.seq:
                return
        try:
            check_event(player, audited.due, record, self.house)
        except Objection as objection:
            self._note(objection.kind, str(objection), entry, player, objection.amount)
        except (Refusal, *_NONSENSE) as error:
            detail = f"{record.type} should have been refused: {error}"
            self._note(FaultKind.ILLEGAL_EVENT, detail, entry, player)
        self.histories[record.history] = self._fold(audited, entry)

    def _fold(self, audited: Audited, entry: Entry) -> Audited:
        try:
            player = evolve(audited.player, entry)
        except (CorruptLog, *_NONSENSE) as error:
            if not self.faults or self.faults[-1].position != entry.position:
                self._note(FaultKind.ILLEGAL_EVENT, str(error), entry, audited.player)
            return Audited(replace(audited.player, head=head_of(entry)), None, audited.settled)
        hand = player.hand
        settled = hand.bet.hand if hand and hand.settled else audited.settled
        return Audited(player, due_after(entry.record, player), settled)

    def _meet(self, entry: Entry) -> Audited:
        history = entry.record.history
        player = Player(player_of(history) or history)
        if player_of(history) is None:
            self._note(
                FaultKind.ILLEGAL_EVENT, f"{history!r} is no player's history.", entry, player
            )
        elif (home := shard_of(history, self.house.latest.shards)) != self.shard:
            self._note(FaultKind.WRONG_SHARD, f"{history} belongs in shard {home}.", entry, player)
        return Audited(player)

    def _note(
        self, kind: FaultKind, detail: str, entry: Entry, player: Player, amount: int | None = None
    ) -> None:
        record = entry.record
        hand = getattr(record.data, "hand", None)
        self.faults.append(
            Fault(kind, detail, self.shard, entry.position, player.id, record.seq, hand, amount)
        )
