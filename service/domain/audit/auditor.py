"""Check the histories in one shard, an event at a time, trusting nothing but the log.

A fault is noted and the check goes on. Memory grows with players, not with events.
"""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from service.domain.audit.faults import Fault, FaultKind, Objection
from service.domain.audit.legality import check_event, check_house_event, due_after
from service.domain.events.records import Entry, ReaderTooOld, decode
from service.domain.house.timeline import Timeline
from service.domain.player.evolve import evolve
from service.domain.player.state import Player
from service.log import envelope
from service.log.envelope import HOUSE, CorruptLog, check_link, head_of, player_of, shard_of
from service.refusals import Refusal

# What the engine raises on values that no server wrote: a 13th month, a deck of three cards.
NONSENSE = (ArithmeticError, LookupError, ValueError)


class Audited(Struct, gc=False):
    """A history as far as checked, the type of event that is `due` next, and where it ends."""

    player: Player
    due: str | None = "AccountOpened"
    position: int = 0

    @property
    def settled(self) -> int:
        return self.player.hands_played - (self.player.open_hand is not None)


class Auditor:
    """Without the `house`, as for one player's history, all is checked that does not rest on it."""

    def __init__(self, house: Timeline | None, shard: int, histories: dict[str, Audited]) -> None:
        self.house, self.shard, self.histories = house, shard, histories
        self.faults: list[Fault] = []
        self.too_old: ReaderTooOld | None = None

    def read(
        self, positions: Iterable[int], lines: Iterable[bytes], leaves: Iterable[bytes]
    ) -> list[Entry]:
        """The entries of those lines that are readable."""
        entries = []
        for position, raw, leaf in zip(positions, lines, leaves, strict=True):
            try:
                entries.append(envelope.Entry(decode(raw), raw, leaf.hex(), position))
            except CorruptLog as error:
                self.faults.append(Fault(FaultKind.UNREADABLE, str(error), self.shard, position))
                self.too_old = error if isinstance(error, ReaderTooOld) else self.too_old
        return entries

    def check(self, entries: Iterable[Entry]) -> None:
        histories, house = self.histories, self.house
        for entry in entries:
            record = entry.record
            audited = histories.get(record.history) or self._meet(entry)
            player = audited.player
            if record.prev != (head := player.head).hash or record.seq != head.seq + 1:
                self._note_break(audited, entry)
                if record.prev == head.hash:  # the right event under a wrong number
                    entry = replace(entry, record=replace(record, seq=head.seq + 1))
                elif record.seq <= head.seq:
                    continue
            audited.position = entry.position
            try:
                if record.history == HOUSE:
                    _pass_over(audited, entry)
                    check_house_event(entry, house)
                else:
                    check_event(player, audited.due, record, house)
                    audited.player, audited.due = evolve(player, entry), due_after(record)
            except (Objection, Refusal, *NONSENSE) as error:
                self._object(error, audited, entry)

    def _object(self, error: Exception, audited: Audited, entry: Entry) -> None:
        """Note the fault, then take the event as it stands: the server has built on it."""
        if isinstance(error, Objection):
            self._note(error.kind, str(error), entry, error.amount)
        else:
            detail = f"{entry.record.type} should have been refused: {error}"
            self._note(FaultKind.ILLEGAL_EVENT, detail, entry)
        try:
            audited.player, audited.due = evolve(audited.player, entry), due_after(entry.record)
        except (CorruptLog, *NONSENSE):
            _pass_over(audited, entry)

    def _meet(self, entry: Entry) -> Audited:
        history = entry.record.history
        if history != HOUSE and player_of(history) is None:
            self._note(FaultKind.ILLEGAL_EVENT, f"{history!r} is nobody's history.", entry)
        elif self.house and (home := shard_of(history, self.house.latest.shards)) != self.shard:
            self._note(FaultKind.WRONG_SHARD, f"{history} belongs in shard {home}.", entry)
        self.histories[history] = Audited(Player(player_of(history) or history))
        return self.histories[history]

    def _note_break(self, audited: Audited, entry: Entry) -> None:
        """Where only the hash is off, it is the earlier event that no longer gives it."""
        player, record = audited.player, entry.record
        try:
            check_link(player.head, record)
        except CorruptLog as error:
            fault = self._fault(FaultKind.BROKEN_CHAIN, str(error), entry)
            if hand := player.open_hand or (player.hand if player.seed is None else None):
                fault = replace(fault, hand=hand.number)
            if player.exists and record.seq == player.head.seq + 1:
                fault = replace(fault, position=audited.position, seq=player.head.seq)
            self.faults.append(fault)

    def _note(self, kind: FaultKind, detail: str, entry: Entry, amount: int | None = None) -> None:
        self.faults.append(replace(self._fault(kind, detail, entry), amount=amount))

    def _fault(self, kind: FaultKind, detail: str, entry: Entry) -> Fault:
        record = entry.record
        player, hand = player_of(record.history), getattr(record.data, "hand", None)
        return Fault(
            kind, detail, self.shard, entry.position, player, record.seq, hand, at=record.at
        )


def _pass_over(audited: Audited, entry: Entry) -> None:
    """Follow the chain, and nothing else."""
    audited.player, audited.due = replace(audited.player, head=head_of(entry)), None
