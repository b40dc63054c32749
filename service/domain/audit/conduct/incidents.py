"""Gather, from lawful events, the incidents that concerns are made of.

Incidents add up, so that batches and shards can be counted apart.
"""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import zip_longest
from typing import NamedTuple

from msgspec import Struct

from service.clock import Instant, day_of, instant, unix_time
from service.domain.audit.conduct.concerns import ConcernKind
from service.domain.audit.conduct.winners import Trials, weigh
from service.domain.events import player as events
from service.domain.events.declaration import Who
from service.domain.events.records import Record
from service.domain.game.tower import Outcome
from service.domain.odds.alarms import AlarmKind
from service.domain.odds.luck import Luck, observe
from service.domain.odds.scores import score_hand, sums_of
from service.domain.player.state import Hand, Player
from service.log.envelope import player_of

LEAST_IDLE_SECONDS = 60
MOST_OPEN_DAYS = 90
RECENT_CLIENT_SEEDS = 8
_MOST_OPEN_SECONDS = MOST_OPEN_DAYS * 24 * 3600
_TO_THE_MONTH = len("2026-03")  # nearly all waits end in their month, and need no arithmetic


class Topic(NamedTuple):
    """What some incidents have in common. An empty `player` or `scope` stands for all."""

    kind: ConcernKind
    player: str = ""
    scope: str = ""


LOST_KEYS = Topic(ConcernKind.SEED_WITHHELD)


class Incidents(Struct, frozen=True):
    """How many there were, and the latest one's time, place and evidence."""

    count: int
    at: Instant
    table: str | None = None
    hand: int | None = None
    evidence: str = ""
    trials: tuple[Trials, ...] = ()

    def __add__(self, other: "Incidents") -> "Incidents":
        last = other if other.at >= self.at else self
        pairs = zip_longest(self.trials, other.trials, fillvalue=Trials())
        trials = tuple(one + another for one, another in pairs)
        count = self.count + other.count
        return Incidents(count, last.at, last.table, last.hand, last.evidence, trials)


class Habits(Struct, gc=False):
    """What is remembered of one player from hand to hand."""

    luck: Luck = Luck()
    client_seeds: tuple[str, ...] = ()


class Conduct(dict[Topic, Incidents]):
    def add(self, topic: Topic, incidents: Incidents) -> None:
        self[topic] = self[topic] + incidents if topic in self else incidents

    def merge(self, other: Mapping[Topic, Incidents]) -> None:
        for topic, incidents in other.items():
            self.add(topic, incidents)

    def note_event(self, kind: ConcernKind, record: Record) -> None:
        hand = getattr(record.data, "hand", None)
        self.add(Topic(kind, player_of(record.history) or ""), Incidents(1, record.at, hand=hand))

    def note_lost_key(self, at: Instant) -> None:
        self.add(LOST_KEYS, Incidents(1, at))

    def note_wait(self, player: Player, record: Record) -> None:
        """Note how long a wallet call waited for the event `record`.

        `player` is the state before it.
        """
        since, at = waiting_since(player), record.at
        if (
            since
            and since[:_TO_THE_MONTH] != at[:_TO_THE_MONTH]
            and is_overdue(since, unix_time(at))
        ):
            self.note_event(ConcernKind.HAND_LEFT_OPEN, record)

    def note_hand(self, habits: Habits, player: str, hand: Hand) -> None:
        """Count a settled hand towards the player's habits and luck."""
        bet, at = hand.bet, hand.at
        if _is_reused(habits, bet):
            self._note_reuse(player, hand)
        habits.luck, alarms = observe(habits.luck, bet.terms, hand.rows)
        for test, evidence in alarms.items():
            kind = ConcernKind.BAD_LUCK if test.is_bad_luck else ConcernKind.GOOD_LUCK
            self.add(Topic(kind, player, test), Incidents(1, at, bet.table, bet.hand, evidence))

    def note_ending(
        self, player: str, hand: Hand, record: Record, settled: events.HandSettled
    ) -> None:
        """How a hand ended, if not plainly. `hand` is as the settlement found it."""
        bet, at = hand.bet, record.at
        if hand.voided_by_ops:
            self._note(ConcernKind.VOIDED_BY_OPS, player, bet, at)
            if settled.server_seed is None:
                self._note(ConcernKind.SEED_WITHHELD, player, bet, at)
        if settled.outcome is Outcome.VOID and settled.server_seed:
            trials = weigh(bet, settled.server_seed, hand.rows, settled.payout)
            self._note_trials(ConcernKind.VOIDS_ON_WINNERS, player, at, trials)
        if (
            record.actor == Who.IDLE_HANDS
            and unix_time(at) - unix_time(hand.at) < LEAST_IDLE_SECONDS
        ):
            self._note(ConcernKind.EARLY_CASH_OUT, player, bet, at)
        if is_overdue(hand.started_at, unix_time(at)):
            self._note(ConcernKind.HAND_LEFT_OPEN, player, bet, at)

    def note_failure(
        self, habits: Habits, player: Player, failed: events.BetFailed, at: Instant
    ) -> None:
        """`player` is as the failure found them."""
        if player.wallet is None or (bet := player.wallet.request) is None:
            return
        if _is_reused(habits, bet):
            self._note(ConcernKind.CLIENT_SEED_REUSED, player.id, bet, at)
        if failed.server_seed:
            trials = weigh(bet, failed.server_seed, (), bet.stake)
            scope = f"with the code {failed.code}"
            self._note_trials(ConcernKind.FAILURES_ON_WINNERS, player.id, at, trials, scope)
        if (since := waiting_since(player)) and is_overdue(since, unix_time(at)):
            self._note(ConcernKind.HAND_LEFT_OPEN, player.id, bet, at)

    def _note_reuse(self, player: str, hand: Hand) -> None:
        """Hands with a reused client seed are also tested together for bad luck.

        A house that picks its seed against a foreseen client seed may gain too little to show for
        any one player.
        """
        self._note(ConcernKind.CLIENT_SEED_REUSED, player, hand.bet, hand.at)
        fell, expected = sums_of(score_hand(hand.bet.terms, hand.rows), AlarmKind.UNLUCKY_FALLS)
        falls = Trials(len(hand.rows) - 1, round(fell), expected)
        self.add(Topic(ConcernKind.BAD_LUCK), Incidents(1, hand.at, trials=(falls,)))

    def _note_trials(
        self, kind: ConcernKind, player: str, at: Instant, trials: tuple[Trials, ...], *scopes: str
    ) -> None:
        """Count by player, by day and overall, so that honest cases cannot hide a chosen few."""
        one = Incidents(1, at, trials=trials)
        self.add(Topic(kind, player), one)
        for scope in ("", f"on {day_of(at)}", *scopes):
            self.add(Topic(kind, scope=scope), one)

    def _note(self, kind: ConcernKind, player: str, bet: events.Wager, at: Instant) -> None:
        self.add(Topic(kind, player), Incidents(1, at, bet.table, bet.hand))


def waiting_since(player: Player) -> Instant | None:
    """When the open hand began, or the debit, credit or rollback that has not ended."""
    if hand := player.open_hand:
        return hand.started_at
    return player.wallet.pending.since if player.wallet and player.wallet.pending else None


def waiting_players(players: Iterable[Player]) -> Iterator[tuple[str, Instant]]:
    return ((player.id, since) for player in players if (since := waiting_since(player)))


def is_overdue(since: Instant, time: float) -> bool:
    return since <= overdue_from(time)


def overdue_from(time: float) -> Instant:
    return instant(datetime.fromtimestamp(max(time - _MOST_OPEN_SECONDS, 0), UTC))


def _is_reused(habits: Habits, bet: events.Wager) -> bool:
    """Whether the bet repeats a recent client seed. This also remembers the seed."""
    recent = habits.client_seeds
    if bet.client_seed in recent:
        return True
    habits.client_seeds = (bet.client_seed, *recent[: RECENT_CLIENT_SEEDS - 1])
    return False
