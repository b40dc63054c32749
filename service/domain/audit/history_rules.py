"""Judge one event of a history whose chain is sound: its legality, its actor, and its time."""

from contextlib import suppress
from random import random

from msgspec import Struct, field
from msgspec.structs import replace

from service.clock import unix_time
from service.domain.audit.conduct.concerns import ConcernKind
from service.domain.audit.conduct.incidents import Conduct, Habits
from service.domain.audit.conduct.winners import sampled_share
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
from service.domain.audit.rules.house import check_house_event
from service.domain.audit.rules.player import check_event, due_after
from service.domain.audit.rules.timing import Timing
from service.domain.audit.rules.values import check_values
from service.domain.events import player as events
from service.domain.events.declaration import Who
from service.domain.events.house import SeedKeyRetired
from service.domain.events.records import Entry, Record
from service.domain.game.tower import Outcome
from service.domain.house.timeline import Timeline
from service.domain.money import UNKNOWN_MONEY
from service.domain.player.evolve import evolve
from service.domain.player.state import Hand, Player
from service.log.envelope import HOUSE, CorruptLog, head_of
from service.refusals import Refusal

OBJECTIONS = (Objection, Refusal, *NONSENSE)

Settled = list[tuple[int, Hand]]  # each with the position of its settlement


class Audited(Struct, gc=False):
    """A history as far as checked, and where it ends.

    If its last command is unfinished, `due` is the type of event that must come next, and
    `command` and `actor` are what that event must have.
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


class HistoryRules:
    """`excused` counts the events that rest on house events which a restore lost.

    `untimed` counts the commands of a demo's own job, which no rule on times holds.
    """

    def __init__(
        self,
        house: Timeline | None,
        shard: int,
        keys: KeySpans,
        timing: Timing,
        conduct: Conduct,
        weigh_all: bool,
    ) -> None:
        self._house, self._shard, self._keys = house, shard, keys
        self._timing, self._conduct, self._weigh_all = timing, conduct, weigh_all
        self.money = house.latest.money if house else UNKNOWN_MONEY
        self.excused = self.untimed = 0

    def take(self, audited: Audited, entry: Entry, settled: Settled) -> Fault | None:
        """Check one event, and fold it even if it is at fault: the server has built on it."""
        record, player, due = entry.record, audited.player, audited.due
        try:
            if record.history == HOUSE:
                _pass_over(audited, entry)
                if self._house:
                    check_house_event(entry, self._house)
                if isinstance(record.data, SeedKeyRetired) and record.data.lost:
                    self._conduct.note_lost_key(record.at)
            else:
                check_event(player, due, record, self._house, self.money)
                audited.player, audited.due = evolve(player, entry), due_after(record)
                self._observe(audited, player, entry, settled)
            check_values(record.data)
            # Times come last, so that `wrong_time` never hides a fault that stops a restore.
            if due is None or not player.exists:
                self._check_start(player, record)
            else:
                self._check_sequel(audited, player, record)
        except OBJECTIONS as error:
            observed = audited.player is not player
            fault = self._object(error, audited, player, due, entry)
            if not (fault or observed):  # an excused void or failure counts like any other
                with suppress(*NONSENSE):
                    self._observe(audited, player, entry, settled)
            return fault
        finally:
            audited.position, audited.command = entry.position, record.command
            audited.actor = record.actor
        return None

    def _check_start(self, player: Player, record: Record) -> None:
        """Check a command's actor and time, on its first event. Later ones must repeat both."""
        time = unix_time(record.at)
        if time > self._timing.horizon:
            self._conduct.note_event(ConcernKind.FUTURE_EVENT, record)
        check_actor(record, player, self._house, self._keys)
        if record.actor != Who.DEMO:
            self._timing.check(player, record, time)
        else:
            self.untimed += 1

    def _check_sequel(self, audited: Audited, player: Player, record: Record) -> None:
        if record.actor != audited.actor:
            detail = f"{record.actor} finishes a command that {audited.actor} began."
            raise Objection(FaultKind.WRONG_ACTOR, detail)
        if record.command != audited.command or record.at != player.head.at:
            raise illegal("The events of one command differ in `command` or `at`.")
        if isinstance(record.data, events.SeedCommitted) and record.actor != Who.DEMO:
            self._timing.check_seed_key(record.data.key, unix_time(record.at))

    def _observe(self, audited: Audited, player: Player, entry: Entry, settled: Settled) -> None:
        record = entry.record
        match event := record.data:
            case events.RowDealt() if audited.player.hand:
                self._conduct.note_row(audited.habits, audited.player.hand)
            case events.BetPlaced(funds=events.Funds.WALLET) | events.WalletConfirmed():
                self._conduct.note_wait(player, record)
            case events.HandSettled():
                if player.hand and audited.player.hand:
                    self._conduct.note_hand(audited.habits, player.id, audited.player.hand)
                    self._conduct.note_ending(audited.habits, player.id, player.hand, record, event)
                    if event.outcome is Outcome.CASHED_OUT and self._is_weighed(player.hand, entry):
                        self._conduct.note_cash_out(audited.habits, player.hand, record, event)
                    settled.append((entry.position, audited.player.hand))
            case events.BetFailed():
                self._conduct.note_failure(audited.habits, player, event, record.at)
            case events.SettledByOtherMeans():
                self._conduct.note_event(ConcernKind.SETTLED_OTHERWISE, record)

    def _is_weighed(self, hand: Hand, cash_out: Entry) -> bool:
        """Whether to test a cash-out for winners. Those of whoever bet are too many to test all.

        The sample must not follow from the log, or the house would pick its hands outside it.
        """
        if self._weigh_all or cash_out.record.actor != hand.actor:
            return True
        events_so_far = cash_out.position * (self._house.latest.shards if self._house else 1)
        return random() < sampled_share(events_so_far)

    def _object(
        self, error: Exception, audited: Audited, player: Player, due: str | None, entry: Entry
    ) -> Fault | None:
        try:
            audited.player, audited.due = evolve(player, entry), due_after(entry.record)
        except (CorruptLog, *NONSENSE):
            _pass_over(audited, entry)
        if lost_from := self._lost_house_event(error, player, due, entry):
            known = min(audited.player.house_seq, lost_from)
            audited.player = replace(audited.player, house_seq=known)
            self.excused += 1
            return None
        if isinstance(error, Objection):
            fault = fault_at(error.kind, str(error), self._shard, entry)
            return replace(fault, amount=error.amount)
        detail = f"{entry.record.type} should have been refused: {error}"
        return fault_at(FaultKind.ILLEGAL_EVENT, detail, self._shard, entry)

    def _lost_house_event(
        self, error: Exception, player: Player, due: str | None, entry: Entry
    ) -> int | None:
        """The seq of a restore, if a house event that it lost would make this one lawful."""
        record, named = entry.record, getattr(entry.record.data, "house_seq", 0)
        with suppress(*OBJECTIONS):
            seq = self._timing.lost_from(entry)
            if seq and (isinstance(error, NotInHouse) or named >= seq):
                check_event(player, due, record, None, self.money)
                if due is None or not player.exists:
                    check_actor(record, player, None, self._keys)
                return seq
        return None


def _pass_over(audited: Audited, entry: Entry) -> None:
    """Move the history's head on to `entry`, without applying the event."""
    audited.player, audited.due = replace(audited.player, head=head_of(entry)), None
