"""Check the histories in one shard, an event at a time, trusting nothing but the log.

A fault is noted and the check goes on. Memory grows with players, not with events.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec import Struct, field
from msgspec.structs import replace

from service.domain.audit.authority import Who, check_actor
from service.domain.audit.concerns import ConcernKind
from service.domain.audit.conduct import Conduct, Habits
from service.domain.audit.duplicate_keys import duplicate_keys
from service.domain.audit.faults import Fault, FaultKind, NotInHouse, Objection, fault_at, illegal
from service.domain.audit.house_legality import check_house_event
from service.domain.audit.key_spans import KeySpans
from service.domain.audit.legality import check_event, due_after
from service.domain.audit.timing import Clocks, Reached, Timing
from service.domain.events import player as events
from service.domain.events.records import Entry, ReaderTooOld, Record, decode
from service.domain.house.timeline import Timeline
from service.domain.money import Money
from service.domain.player.evolve import evolve
from service.domain.player.state import Hand, Player
from service.log import envelope
from service.log.envelope import HOUSE, CorruptLog, check_link, head_of, player_of, shard_of
from service.refusals import Refusal

# What the engine raises on values that no server wrote: a 13th month, a deck of three cards.
NONSENSE = (ArithmeticError, LookupError, ValueError)
_OBJECTIONS = (Objection, Refusal, *NONSENSE)
UNKNOWN_MONEY = Money("minor units", 0)
_is_player_id = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:|-]{0,63}").fullmatch
_OWN_MOVES = {events.RowDealt, events.BetPlaced, events.CashedOut}
_BACKDATES = Who.DEMO.value

Settled = list[tuple[int, Hand]]  # each with the position of its last event


class Audited(Struct, gc=False):
    """A history as far as checked, and where it ends.

    If its last command is unfinished, `due` is the type of event that must come next.
    """

    player: Player
    due: str | None = "AccountOpened"
    position: int = 0
    command: str = ""
    actor: str = ""
    habits: Habits = field(default_factory=Habits)

    @property
    def settled(self) -> int:
        return self.player.hands_played - (self.player.open_hand is not None)


class Auditor:
    """Without the `house`, as for one player's history, all is checked that does not rest on it.

    To go on later, keep `histories` and `reached`. `faults` and `conduct` are what this one found,
    and `excused` counts the events that rest on house events which a restore lost.
    """

    def __init__(
        self,
        house: Timeline | None,
        shard: int,
        histories: dict[str, Audited],
        clocks: Clocks | None = None,
        reached: Reached | None = None,
    ) -> None:
        self.house, self.shard, self.histories = house, shard, histories
        self.money = house.latest.money if house else UNKNOWN_MONEY
        self.reached, self.conduct, self.excused = reached or Reached(), Conduct(), 0
        self.faults: list[Fault] = []
        self.too_old: ReaderTooOld | None = None
        known = house or Timeline()
        self._keys = KeySpans(known)
        self._timing = Timing(known, self._keys, shard, clocks or Clocks(), self.reached)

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
        for entry, key in duplicate_keys(entries):
            detail = f"The line has the key {key!r} twice, so readers may differ on its value."
            self._note(FaultKind.DUPLICATE_KEY, detail, entry)
        return entries

    def check(self, entries: Sequence[Entry]) -> Settled:
        """Gives the hands that these events settle lawfully."""
        histories, house, money = self.histories, self.house, self.money
        settled: Settled = []
        for entry in entries:
            record = entry.record
            audited = histories.get(record.history) or self._meet(entry)
            player, due = audited.player, audited.due
            if record.prev != (head := player.head).hash or record.seq != head.seq + 1:
                self._note_break(audited, entry)
                if record.prev == head.hash:  # the right event under a wrong number
                    record = replace(record, seq=head.seq + 1)
                    entry = replace(entry, record=record)
                elif record.seq <= head.seq:
                    continue
            audited.position = entry.position
            try:
                if record.history != HOUSE:
                    check_event(player, due, record, house, money)
                    audited.player, audited.due = evolve(player, entry), due_after(record)
                    if type(record.data) in _OF_CONDUCT:
                        self._observe(audited, player, entry, settled)
                else:
                    _pass_over(audited, entry)
                    if house:
                        check_house_event(entry, house)
                # Times come last, so that `wrong_time` never hides a fault that stops a restore.
                if due is None or head.seq == 0:
                    self._check_start(audited, player, entry)
                else:
                    self._check_sequel(audited, player, record)
            except _OBJECTIONS as error:
                self._object(error, audited, player, due, entry)
        return settled

    def _check_start(self, audited: Audited, player: Player, entry: Entry) -> None:
        """The first event of a command speaks for the rest."""
        record, timing = entry.record, self._timing
        audited.command, audited.actor = record.command, record.actor
        time = datetime.fromisoformat(record.at).timestamp()
        if time > timing.horizon:
            self.conduct.note_event(ConcernKind.FUTURE_EVENT, record)
        if record.actor != record.history or type(record.data) not in _OWN_MOVES:
            check_actor(record, self.house, self._keys)
        if record.actor != _BACKDATES:
            timing.check(player, entry, time)

    def _check_sequel(self, audited: Audited, player: Player, record: Record) -> None:
        if record.actor != audited.actor:
            detail = f"{record.actor} finishes a command that {audited.actor} began."
            raise Objection(FaultKind.WRONG_ACTOR, detail)
        if record.command != audited.command or record.at != player.head.at:
            raise illegal("The events of one command differ in `command` or `at`.")
        if type(record.data) is events.SeedCommitted and record.actor != _BACKDATES:
            self._timing.check_seed_key(record.data.key, record.at)

    def _observe(self, audited: Audited, player: Player, entry: Entry, settled: Settled) -> None:
        record, event = entry.record, entry.record.data
        if isinstance(event, events.HandSettled) and player.hand and audited.player.hand:
            self.conduct.note_settlement(audited.habits, player.id, player.hand, record, event)
            settled.append((entry.position, audited.player.hand))
        elif isinstance(event, events.BetFailed):
            self.conduct.note_failure(audited.habits, player, event, record.at)
        elif isinstance(event, events.SettledByOtherMeans):
            self.conduct.note_event(ConcernKind.SETTLED_OTHERWISE, record)

    def _object(
        self, error: Exception, audited: Audited, player: Player, due: str | None, entry: Entry
    ) -> None:
        """Note the fault, then take the event as it stands: the server has built on it."""
        record = entry.record
        lost_from = self._lost_house_event(error, player, due, entry)
        if lost_from:
            self.excused += 1
        elif isinstance(error, Objection):
            self._note(error.kind, str(error), entry, error.amount)
        else:
            detail = f"{record.type} should have been refused: {error}"
            self._note(FaultKind.ILLEGAL_EVENT, detail, entry)
        audited.command, audited.actor = record.command, record.actor
        try:
            audited.player, audited.due = evolve(player, entry), due_after(record)
        except (CorruptLog, *NONSENSE):
            _pass_over(audited, entry)
        if lost_from and audited.player.house_seq > lost_from:
            audited.player = replace(audited.player, house_seq=lost_from)

    def _lost_house_event(
        self, error: Exception, player: Player, due: str | None, entry: Entry
    ) -> int | None:
        """The seq of a restore, if a house event that it lost would make this one lawful."""
        record = entry.record
        try:
            seq = self._timing.lost_from(entry)
            if seq and (
                isinstance(error, NotInHouse) or getattr(record.data, "house_seq", 0) >= seq
            ):
                check_event(player, due, record, None, self.money)
                if due is None or not player.exists:
                    check_actor(record, None, self._keys)
                return seq
        except _OBJECTIONS:
            pass
        return None

    def _meet(self, entry: Entry) -> Audited:
        history = entry.record.history
        if history != HOUSE and not _is_player_id(player_of(history) or ""):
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
            fault = fault_at(FaultKind.BROKEN_CHAIN, str(error), self.shard, entry)
            if hand := player.open_hand or (player.hand if player.seed is None else None):
                fault = replace(fault, hand=hand.number)
            if player.exists and record.seq == player.head.seq + 1:
                fault = replace(fault, position=audited.position, seq=player.head.seq)
            self.faults.append(fault)

    def _note(self, kind: FaultKind, detail: str, entry: Entry, amount: int | None = None) -> None:
        self.faults.append(replace(fault_at(kind, detail, self.shard, entry), amount=amount))


_OF_CONDUCT = {
    events.HandSettled,
    events.SeamlessHandSettled,
    events.BetFailed,
    events.SettledByOtherMeans,
}


def _pass_over(audited: Audited, entry: Entry) -> None:
    """Follow the chain, and nothing else."""
    audited.player, audited.due = replace(audited.player, head=head_of(entry)), None
