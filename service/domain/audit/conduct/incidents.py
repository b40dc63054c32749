"""Gather, from lawful events, the incidents that concerns are made of.

Incidents add up, so that batches and shards can be counted apart.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import Struct

from service.clock import Instant, instant, unix_time
from service.domain.audit.conduct.concerns import ConcernKind
from service.domain.audit.conduct.trials import Trials, one_trial
from service.domain.audit.conduct.winners import Outcomes, weigh
from service.domain.audit.faults import NONSENSE
from service.domain.events import player as events
from service.domain.events.declaration import Who
from service.domain.events.records import Record
from service.domain.game.tower import FIRST_ROW, LAST_ROW, Outcome
from service.domain.odds.alarms import AlarmKind
from service.domain.odds.luck import Luck, observe
from service.domain.odds.scores import TESTS, score_hand, sums_of
from service.domain.player.state import Hand, Player
from service.log.envelope import player_of

LEAST_IDLE_SECONDS = 60
MOST_OPEN_DAYS = 90
RECENT_CLIENT_SEEDS = 8
_ALARM_CHANCE = 2.0**-20  # more than any one test of luck has in a lifetime, and exact in sums
_MOST_OPEN_SECONDS = MOST_OPEN_DAYS * 24 * 3600
_TO_THE_MONTH = len("2026-03")


class Topic(NamedTuple):
    """What some incidents have in common. An empty `player`, `scope` or `month` stands for all."""

    kind: ConcernKind
    player: str = ""
    scope: str = ""
    month: str = ""


LOST_KEYS = Topic(ConcernKind.SEED_WITHHELD)


class Incidents(Struct, frozen=True):
    """How many there were, the latest one's time, place and evidence, and the trials by mark."""

    count: int
    at: Instant
    table: str | None = None
    hand: int | None = None
    evidence: str = ""
    trials: dict[str, Trials] = {}

    def __add__(self, other: "Incidents") -> "Incidents":
        last = other if other.at >= self.at else self
        trials = self.trials | other.trials
        for mark in self.trials.keys() & other.trials.keys():
            trials[mark] += self.trials[mark]
        count = self.count + other.count
        return Incidents(count, last.at, last.table, last.hand, last.evidence, trials)


class Habits(Struct, gc=False):
    """What is remembered of one player from hand to hand. `suspicions` are by kind of trial."""

    luck: Luck = Luck()
    client_seeds: tuple[str, ...] = ()
    suspicions: dict[ConcernKind, tuple[float, ...]] = {}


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
            and since[:_TO_THE_MONTH] != at[:_TO_THE_MONTH]  # saves nearly all the arithmetic
            and is_overdue(since, unix_time(at))
        ):
            self.note_event(ConcernKind.HAND_LEFT_OPEN, record)

    def note_row(self, habits: Habits, hand: Hand) -> None:
        """Test the latest row of a hand whose client seed the house could foresee.

        The house may gain too little by that to show in any one player's luck. A row counts as it
        is dealt, because hands that fall settle first, and so would seem too many.
        """
        terms, rows = hand.bet.terms, hand.rows
        if hand.bet.client_seed not in habits.client_seeds or rows[-1].row == FIRST_ROW:
            return
        if all(len(row.dealt) == len(row.cards) == row.row <= LAST_ROW for row in rows):
            with suppress(*NONSENSE):  # the settlement reports impossible cards
                _, before = sums_of(score_hand(terms, rows[:-1]), AlarmKind.UNLUCKY_FALLS)
                _, after = sums_of(score_hand(terms, rows), AlarmKind.UNLUCKY_FALLS)
                fell = {"fell": (rows[-1].fell, after - before)}
                scope = "rows dealt from a reused client seed"
                self._note_trials(ConcernKind.BAD_LUCK, habits, hand.at, fell, scope)

    def note_hand(self, habits: Habits, player: str, hand: Hand) -> None:
        """Count a settled hand towards the player's habits and luck."""
        bet, at = hand.bet, hand.at
        if _is_reused(habits, bet):
            self._note(ConcernKind.CLIENT_SEED_REUSED, player, bet, at)
        if not habits.luck.hands:
            self.merge({topic: Incidents(1, at, trials=each) for topic, each in _NEWCOMER.items()})
        habits.luck, alarms = observe(habits.luck, bet.terms, hand.rows)
        for test, evidence in alarms.items():
            everyone = _all_players(test)
            own = Topic(everyone.kind, player, test)
            self.add(own, Incidents(1, at, bet.table, bet.hand, evidence))
            self.add(everyone, Incidents(0, at, trials={_alarms_of(test): Trials(hits=1)}))

    def note_cash_out(
        self, habits: Habits, hand: Hand, record: Record, settled: events.HandSettled
    ) -> None:
        """`hand` is as the settlement found it, so its actor is still the one who bet."""
        if record.actor == hand.actor:
            scope, case = "sampled cash-outs by whoever bet", f"at row {hand.rows[-1].row}"
        else:
            scope, case = "cash-outs by others", f"({record.actor.partition(':')[0]})"
        outcomes = weigh(hand.bet, settled.server_seed or "", hand.rows, settled.payout)
        kind = ConcernKind.CASH_OUTS_ON_WINNERS
        self._note_trials(kind, habits, record.at, outcomes, scope, case)

    def note_ending(
        self, habits: Habits, player: str, hand: Hand, record: Record, settled: events.HandSettled
    ) -> None:
        """How a hand ended, if not plainly. `hand` is as the settlement found it."""
        bet, at = hand.bet, record.at
        if hand.voided_by_ops:
            self._note(ConcernKind.VOIDED_BY_OPS, player, bet, at)
            if settled.server_seed is None:
                self._note(ConcernKind.SEED_WITHHELD, player, bet, at)
        if settled.outcome is Outcome.VOID and settled.server_seed:
            outcomes = weigh(bet, settled.server_seed, hand.rows, settled.payout)
            self._note_trials(ConcernKind.VOIDS_ON_WINNERS, habits, at, outcomes, "void hands")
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
            outcomes = weigh(bet, failed.server_seed, (), bet.stake)
            kind, case = ConcernKind.FAILURES_ON_WINNERS, f"with the code {failed.code}"
            self._note_trials(kind, habits, at, outcomes, "failed bets", case)
        if (since := waiting_since(player)) and is_overdue(since, unix_time(at)):
            self._note(ConcernKind.HAND_LEFT_OPEN, player.id, bet, at)

    def _note_trials(
        self,
        kind: ConcernKind,
        habits: Habits,
        at: Instant,
        outcomes: Outcomes,
        scope: str,
        case: str = "",
    ) -> None:
        """Count overall, by month and by `case`, so that honest trials cannot hide a few."""
        before = habits.suspicions.get(kind) or (0.0,) * len(outcomes)
        tried = (one_trial(*each, s) for each, s in zip(outcomes.values(), before, strict=True))
        trials, habits.suspicions[kind] = zip(*tried, strict=True)
        one = Incidents(1, at, trials=dict(zip(outcomes, trials, strict=True)))
        self.add(Topic(kind, scope=scope), one)
        self.add(Topic(kind, scope=scope, month=at[:_TO_THE_MONTH]), one)
        if case:
            self.add(Topic(kind, scope=f"{scope} {case}"), one)

    def _note(self, kind: ConcernKind, player: str, bet: events.Wager, at: Instant) -> None:
        self.add(Topic(kind, player), Incidents(1, at, bet.table, bet.hand))


def _all_players(test: AlarmKind) -> Topic:
    """Where the alarms of all players add up, so that many accounts with one each show too."""
    kind = ConcernKind.BAD_LUCK if test.is_bad_luck else ConcernKind.GOOD_LUCK
    return Topic(kind, scope="players")


def _alarms_of(test: AlarmKind) -> str:
    return f"alarms came from the test {test}"


_NEWCOMER = {
    topic: {_alarms_of(t): Trials(1, 0, _ALARM_CHANCE) for t in TESTS if _all_players(t) == topic}
    for topic in map(_all_players, TESTS)
}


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
