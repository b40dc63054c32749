"""The one verifier: `verify`, `watch` and the workers all pass each shard through an Auditor.

It trusts nothing but the log. A fault is noted and the check goes on. Memory grows with players,
not with events.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from msgspec import Struct, field
from msgspec.structs import replace

from schemas.limits import PLAYER_ID_PATTERN
from service.clock import unix_time
from service.domain.audit.conduct.concerns import ConcernKind
from service.domain.audit.conduct.observer import Habits, Observer, Scrutiny
from service.domain.audit.faults import (
    NONSENSE,
    Fault,
    FaultKind,
    NotInHouse,
    Objection,
    fault_at,
    illegal,
)
from service.domain.audit.rules.authority import KeySpans, check_actor
from service.domain.audit.rules.duplicate_keys import duplicate_keys
from service.domain.audit.rules.house import check_house_event
from service.domain.audit.rules.player import check_event, due_after
from service.domain.audit.rules.timing import Clocks, Reached, Timing
from service.domain.audit.rules.uses import UseDigest, digests_in
from service.domain.audit.rules.values import HAS_VALUES_TO_CHECK, check_values
from service.domain.events.batch import Batch
from service.domain.events.declaration import Who
from service.domain.events.player import HandSettled, SeedCommitted, Transfer
from service.domain.events.records import STORED_TYPES, Entry, Record
from service.domain.house.timeline import Timeline
from service.domain.money import UNKNOWN_MONEY
from service.domain.player.evolve import evolve
from service.domain.player.state import Player
from service.log.envelope import HOUSE, CorruptLog, check_link, head_of, player_of, shard_of
from service.refusals import Refusal

_OBJECTIONS = (Objection, Refusal, *NONSENSE)
_BOOKED = {kind for kind in STORED_TYPES.values() if issubclass(kind, HandSettled | Transfer)}
_DEMO = Who.DEMO.value
_is_player_id = re.compile(PLAYER_ID_PATTERN).fullmatch


class Audited(Struct, gc=False):
    """A history as far as it has been checked."""

    player: Player
    due: str | None = "AccountOpened"  # the type that must come next, if a command is unfinished
    position: int = 0  # of the last event, in its shard
    command: str = ""  # the last event's; a `due` event must have the same
    actor: str = ""  # likewise
    habits: Habits = field(default_factory=Habits)

    @property
    def settled(self) -> int:
        return self.player.hands_played - (self.player.open_hand is not None)


class Checked(Struct, frozen=True):
    """What the check of one batch found.

    An id may be reused in another shard, so the caller stores the `uses`, and passes any that match
    to `reuses`.
    """

    entries: list[Entry]
    uses: list[UseDigest]
    faults: list[Fault] = []
    booked: list[tuple[Entry, Player]] = []  # lawful settlements and transfers; the player after


class Auditor:
    """Checks one shard's events, a batch at a time.

    `house` is None for one player's own export, and the rules that need it are then skipped. To go
    on later, save `reached` and `histories`. Give the next auditor the first, and a way to `load`
    the second.
    """

    def __init__(
        self,
        house: Timeline | None,
        shard: int,
        clocks: Clocks | None = None,
        reached: Reached | None = None,
        load: Callable[[set[str]], Mapping[str, Audited]] = lambda _: {},
        scrutiny: Scrutiny = Scrutiny.SAMPLE,
    ) -> None:
        self.house, self.shard, self._load = house, shard, load
        self.money = house.latest.money if house else UNKNOWN_MONEY
        self.histories: dict[str, Audited] = {}
        self.reached = reached or Reached()
        self.excused = 0  # events that rest on house events which a restore lost
        self.untimed = 0  # commands of the demo's own job, whose times are not checked
        self.observer = Observer(house.latest.shards if house else 1, scrutiny)
        self._keys = KeySpans(known := house or Timeline())
        self._timing = Timing(known, self._keys, shard, clocks or Clocks(), self.reached)

    def check(self, batch: Batch) -> Checked:
        """Check the shard's next events."""
        (entries, errors), shard, histories = batch.decoded, self.shard, self.histories
        checked = self._checked = Checked(entries, digests_in(entries, shard))
        for position, error in errors.items():
            checked.faults.append(Fault(FaultKind.UNREADABLE, str(error), shard, position))
        for entry, key in duplicate_keys(entries, shard):
            detail = f"The line has the key {key!r} twice, so readers may differ on its value."
            self._note(FaultKind.DUPLICATE_KEY, detail, entry)
        histories.update(self._load({e.record.history for e in entries}.difference(histories)))
        for entry in entries:
            record = entry.record
            audited = histories.get(record.history) or self._first_seen(entry)
            if record.prev != (head := audited.player.head).hash or record.seq != head.seq + 1:
                self._note_broken_chain(audited, entry)
                if record.prev == head.hash:  # the right event under a wrong number
                    entry = replace(entry, record=replace(record, seq=head.seq + 1))
                elif record.seq <= head.seq:
                    continue
            self._take(audited, entry)
        checked.faults.extend(self._timing.follow(entries))
        return checked

    def _take(self, audited: Audited, entry: Entry) -> None:
        """Check one event, and fold it even if it is at fault: the server has built on it."""
        record, player, due = entry.record, audited.player, audited.due
        try:
            if record.history == HOUSE:
                _pass_over(audited, entry)
                if self.house:
                    check_house_event(entry, self.house)
            else:
                check_event(player, due, record, self.house, self.money)
                audited.player, audited.due = evolve(player, entry), due_after(record)
            self._count(audited, player, entry)
            if type(record.data) in HAS_VALUES_TO_CHECK:
                check_values(record.data)
            # Times come last, so that `wrong_time` never hides a fault that stops a restore.
            if due is None or not player.head.seq:
                self._check_start(player, record)
            else:
                self._check_continuation(audited, player, record)
        except _OBJECTIONS as error:
            self._note_objection(error, audited, player, due, entry)
        audited.position, audited.command = entry.position, record.command
        audited.actor = record.actor

    def _count(self, audited: Audited, before: Player, entry: Entry) -> None:
        """Count a lawful event towards the house's conduct, and the books."""
        kind = type(entry.record.data)
        if observe := self.observer.of_type.get(kind):
            observe(entry, audited.habits, before, audited.player)
        if kind in _BOOKED:
            self._checked.booked.append((entry, audited.player))

    def _check_start(self, player: Player, record: Record) -> None:
        """Check a command's actor and time, on its first event. Later ones must repeat both."""
        if record.at > self._timing.horizon:
            self.observer.note(ConcernKind.FUTURE_EVENT, record)
        check_actor(record, player, self.house, self._keys)
        if record.actor == _DEMO:
            self.untimed += 1
        else:
            self._timing.check(player, record)

    def _check_continuation(self, audited: Audited, player: Player, record: Record) -> None:
        if record.actor != audited.actor:
            detail = f"{record.actor} finishes a command that {audited.actor} began."
            raise Objection(FaultKind.WRONG_ACTOR, detail)
        if record.command != audited.command or record.at != player.head.at:
            raise illegal("The events of one command differ in `command` or `at`.")
        if type(record.data) is SeedCommitted and record.actor != _DEMO:
            self._timing.check_seed_key(record.data, player, unix_time(record.at))

    def _note_objection(
        self, error: Exception, audited: Audited, player: Player, due: str | None, entry: Entry
    ) -> None:
        """Fold an event that failed a check, and note its fault unless a restore excuses it."""
        was_counted = audited.player is not player
        try:
            audited.player, audited.due = evolve(player, entry), due_after(entry.record)
        except (CorruptLog, *NONSENSE):
            _pass_over(audited, entry)
        if lost_from := self._lost_house_event(error, player, due, entry):
            known = min(audited.player.house_seq, lost_from)
            audited.player = replace(audited.player, house_seq=known)
            self.excused += 1
            if not was_counted:  # an excused void or failure counts like any other
                with suppress(*NONSENSE):
                    self._count(audited, player, entry)
        elif isinstance(error, Objection):
            self._note(error.kind, str(error), entry, amount=error.amount)
        else:
            detail = f"{entry.record.type} should have been refused: {error}"
            self._note(FaultKind.ILLEGAL_EVENT, detail, entry)

    def _lost_house_event(
        self, error: Exception, player: Player, due: str | None, entry: Entry
    ) -> int | None:
        """The seq of a restore, if a house event that it lost would make this one lawful."""
        record, named = entry.record, getattr(entry.record.data, "house_seq", 0)
        with suppress(*_OBJECTIONS):
            seq = self._timing.lost_from(entry)
            if seq and (isinstance(error, NotInHouse) or named >= seq):
                check_event(player, due, record, None, self.money)
                if due is None or not player.exists:
                    check_actor(record, player, None, self._keys)
                return seq
        return None

    def _first_seen(self, entry: Entry) -> Audited:
        history = entry.record.history
        if history != HOUSE and not _is_player_id(player_of(history) or ""):
            self._note(FaultKind.ILLEGAL_EVENT, f"{history!r} is nobody's history.", entry)
        elif self.house and (home := shard_of(history, self.house.latest.shards)) != self.shard:
            self._note(FaultKind.WRONG_SHARD, f"{history} belongs in shard {home}.", entry)
        self.histories[history] = Audited(Player(player_of(history) or history))
        return self.histories[history]

    def _note_broken_chain(self, audited: Audited, entry: Entry) -> None:
        """If only `prev` is wrong, blame the earlier event: it no longer has that hash."""
        player, record, where = audited.player, entry.record, {}
        if hand := player.open_hand or (player.hand if player.seed is None else None):
            where["hand"] = hand.number
        if player.exists and record.seq == player.head.seq + 1:
            where |= {"position": audited.position, "seq": player.head.seq}
        try:
            check_link(player.head, record)
        except CorruptLog as error:
            self._note(FaultKind.BROKEN_CHAIN, str(error), entry, **where)

    def _note(self, kind: FaultKind, detail: str, entry: Entry, **fields: int | None) -> None:
        self._checked.faults.append(replace(fault_at(kind, detail, self.shard, entry), **fields))


def _pass_over(audited: Audited, entry: Entry) -> None:
    """Move the history's head on to `entry`, without applying the event."""
    audited.player, audited.due = replace(audited.player, head=head_of(entry)), None
