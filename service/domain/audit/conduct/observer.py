"""Gather, from lawful events, the incidents that concerns are made of."""

from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from random import random
from typing import Any

from msgspec import Struct

from service.clock import Instant, unix_time
from service.domain.audit.conduct.concerns import ConcernKind
from service.domain.audit.conduct.incidents import (
    LEAST_IDLE_SECONDS,
    LOST_KEYS,
    RECENT_CLIENT_SEEDS,
    Conduct,
    Incidents,
    Topic,
    overdue_from,
    waiting_since,
)
from service.domain.audit.conduct.trials import Trials, one_trial
from service.domain.audit.conduct.winners import Outcomes, sampled_share, weigh
from service.domain.audit.faults import NONSENSE
from service.domain.events import player as events
from service.domain.events.declaration import Who
from service.domain.events.house import SeedKeyRetired
from service.domain.events.records import Record
from service.domain.game.tower import FIRST_ROW, LAST_ROW, Outcome
from service.domain.odds.alarms import Alarm, AlarmKind
from service.domain.odds.luck import Luck, observe
from service.domain.odds.scores import TESTS, score_hand, sums_of
from service.domain.player.state import Hand, Player
from service.log.envelope import Entry, player_of

_ALARM_CHANCE = 2.0**-20  # more than any one test of luck has in a lifetime, and exact in sums
_TO_THE_MONTH = len("2026-03")


class Habits(Struct, gc=False):
    """What the observer remembers of one player from hand to hand."""

    luck: Luck = Luck()
    client_seeds: tuple[str, ...] = ()  # the latest different ones, newest first
    suspicions: dict[ConcernKind, tuple[float, ...]] = {}  # see `one_trial`; one for each mark


class Scrutiny(Enum):
    """Which of the players' own cash-outs are weighed.

    With NONE no conduct is observed at all. That serves a restore, which no conduct stops.
    """

    NONE = auto()
    SAMPLE = auto()
    ALL = auto()


class Observer:
    """Counts the incidents in one shard, of a log that has so many `shards`.

    `of_type` has a function for each type of event that matters here. It takes the event, its
    player's habits, and the player before and after. `alarms` are those that players' luck has set
    off.
    """

    def __init__(self, shards: int, scrutiny: Scrutiny) -> None:
        self._shards, self._weigh_all = shards, scrutiny is Scrutiny.ALL
        self._counted, self._trials = Conduct(), dict[tuple[Topic, str], Incidents]()
        self.alarms: list[Alarm] = []
        self.of_type: dict[type, Callable[[Entry[Any], Habits, Player, Player], None]] = {
            events.BetPlaced: self._note_wait,
            events.WalletConfirmed: self._note_wait,
            events.RowDealt: self._note_row,
            events.HandSettled: self._note_settlement,
            events.BetFailed: self._note_failure,
            events.SettledByOtherMeans: self._note_settled_otherwise,
            SeedKeyRetired: self._note_retirement,
        }
        if scrutiny is Scrutiny.NONE:
            self.of_type = {}

    @property
    def conduct(self) -> Conduct:
        """All incidents so far.

        Each trial counts overall, in its month and in its case, so that a few picked hands cannot
        hide among many honest ones.
        """
        conduct = Conduct(self._counted)
        for (monthly, case), trials in self._trials.items():
            conduct.add(monthly._replace(month=""), trials)
            conduct.add(monthly, trials)
            if case:
                conduct.add(Topic(monthly.kind, scope=f"{monthly.scope} {case}"), trials)
        return conduct

    def note(self, kind: ConcernKind, record: Record, table: str | None = None) -> None:
        """Count this event as one incident of its player's."""
        player, hand = player_of(record.history) or "", getattr(record.data, "hand", None)
        self._counted.add(Topic(kind, player), Incidents(1, record.at, table, hand))

    def _note_retirement(self, entry: Entry[SeedKeyRetired], *_: object) -> None:
        if entry.record.data.lost:
            self._counted.add(LOST_KEYS, Incidents(1, entry.record.at))

    def _note_settled_otherwise(self, entry: Entry[events.PlayerEvent], *_: object) -> None:
        self.note(ConcernKind.SETTLED_OTHERWISE, entry.record)

    def _note_wait(
        self, entry: Entry[events.PlayerEvent], _habits: Habits, before: Player, _after: Player
    ) -> None:
        """Note a call to the wallet that this event ends, if it was open for too long."""
        if before.wallet and _is_overdue(waiting_since(before), entry.record.at):
            self.note(ConcernKind.HAND_LEFT_OPEN, entry.record)

    def _note_row(self, _entry: object, habits: Habits, _before: Player, after: Player) -> None:
        """Test the latest row of a hand whose client seed the house could foresee.

        The house may gain too little by that to show in any one player's luck. A row counts as it
        is dealt, because hands that fall settle first, and so would seem too many.
        """
        if not (hand := after.hand) or hand.bet.client_seed not in habits.client_seeds:
            return
        terms, rows = hand.bet.terms, hand.rows
        is_whole = all(len(row.dealt) == len(row.cards) == row.row <= LAST_ROW for row in rows)
        if is_whole and rows[-1].row > FIRST_ROW:
            with suppress(*NONSENSE):  # the settlement reports impossible cards
                _, earlier = sums_of(score_hand(terms, rows[:-1]), AlarmKind.UNLUCKY_FALLS)
                _, so_far = sums_of(score_hand(terms, rows), AlarmKind.UNLUCKY_FALLS)
                fell = {"fell": (rows[-1].fell, so_far - earlier)}
                scope = "rows dealt from a reused client seed"
                self._note_trials(ConcernKind.BAD_LUCK, habits, hand.at, fell, scope)

    def _note_settlement(
        self, entry: Entry[events.HandSettled], habits: Habits, before: Player, _after: Player
    ) -> None:
        if not (hand := before.hand):
            return
        record, bet = entry.record, hand.bet
        settled, at = record.data, record.at
        self._note_client_seed(habits, bet, record)
        self._note_luck(habits, before.id, hand, at)
        if hand.voided_by_ops:
            self.note(ConcernKind.VOIDED_BY_OPS, record, bet.table)
            if settled.server_seed is None:
                self.note(ConcernKind.SEED_WITHHELD, record, bet.table)
        is_idle = record.actor == Who.IDLE_HANDS
        if is_idle and unix_time(at) - unix_time(hand.at) < LEAST_IDLE_SECONDS:
            self.note(ConcernKind.EARLY_CASH_OUT, record, bet.table)
        if _is_overdue(hand.started_at, at):
            self.note(ConcernKind.HAND_LEFT_OPEN, record, bet.table)
        if settled.server_seed and (test := self._test_for_winners(entry, hand)):
            outcomes = weigh(bet, settled.server_seed, hand.rows, settled.payout)
            self._note_trials(test[0], habits, at, outcomes, *test[1:])

    def _test_for_winners(
        self, entry: Entry[events.HandSettled], hand: Hand
    ) -> tuple[ConcernKind, str, str] | None:
        """The kind, scope and case under which to weigh a hand that ends, if it is to be weighed.

        Cash-outs by whoever bet are too many to weigh all. The sample must not follow from the log,
        or the house would pick its hands outside it.
        """
        record, kind = entry.record, ConcernKind.CASH_OUTS_ON_WINNERS
        if record.data.outcome is not Outcome.CASHED_OUT:
            is_void = record.data.outcome is Outcome.VOID
            return (ConcernKind.VOIDS_ON_WINNERS, "void hands", "") if is_void else None
        if record.actor != hand.actor:
            return kind, "cash-outs by others", f"({record.actor.partition(':')[0]})"
        if self._weigh_all or random() < sampled_share(entry.position * self._shards):
            return kind, "sampled cash-outs by whoever bet", f"at row {hand.rows[-1].row}"
        return None

    def _note_failure(
        self, entry: Entry[events.BetFailed], habits: Habits, before: Player, _after: Player
    ) -> None:
        if before.wallet is None or (bet := before.wallet.request) is None:
            return
        failed, at = entry.record.data, entry.record.at
        self._note_client_seed(habits, bet, entry.record)
        if failed.server_seed:
            outcomes = weigh(bet, failed.server_seed, (), bet.stake)
            kind, case = ConcernKind.FAILURES_ON_WINNERS, f"with the code {failed.code}"
            self._note_trials(kind, habits, at, outcomes, "failed bets", case)
        if _is_overdue(waiting_since(before), at):
            self.note(ConcernKind.HAND_LEFT_OPEN, entry.record, bet.table)

    def _note_client_seed(self, habits: Habits, bet: events.Wager, record: Record) -> None:
        if bet.client_seed in habits.client_seeds:
            self.note(ConcernKind.CLIENT_SEED_REUSED, record, bet.table)
        else:
            habits.client_seeds = (bet.client_seed, *habits.client_seeds[: RECENT_CLIENT_SEEDS - 1])

    def _note_luck(self, habits: Habits, player: str, hand: Hand, at: Instant) -> None:
        bet, counted = hand.bet, self._counted
        if not habits.luck.hands:
            counted.merge({topic: Incidents(1, at, trials=t) for topic, t in _NEWCOMER.items()})
        habits.luck, alarms = observe(habits.luck, bet.terms, hand.rows)
        for test, evidence in alarms.items():
            self.alarms.append(
                Alarm(
                    kind=test, player=player, table=bet.table, hand=bet.hand, at=at, detail=evidence
                )
            )
            everyone = _all_players(test)
            own = Topic(everyone.kind, player, test)
            counted.add(own, Incidents(1, at, bet.table, bet.hand, evidence))
            counted.add(everyone, Incidents(0, at, trials={_alarms_of(test): Trials(hits=1)}))

    def _note_trials(
        self,
        kind: ConcernKind,
        habits: Habits,
        at: Instant,
        outcomes: Outcomes,
        scope: str,
        case: str = "",
    ) -> None:
        before = habits.suspicions.get(kind) or (0.0,) * len(outcomes)
        tried = map(one_trial, *zip(*outcomes.values(), strict=True), before)
        trials, habits.suspicions[kind] = zip(*tried, strict=True)
        one = Incidents(1, at, trials=dict(zip(outcomes, trials, strict=True)))
        key = Topic(kind, scope=scope, month=at[:_TO_THE_MONTH]), case
        self._trials[key] = self._trials[key] + one if key in self._trials else one


def _is_overdue(since: Instant | None, at: Instant) -> bool:
    if since is None or since[:_TO_THE_MONTH] == at[:_TO_THE_MONTH]:  # a shortcut, for speed
        return False
    return since <= overdue_from(unix_time(at))


def _all_players(test: AlarmKind) -> Topic:
    """The topic that sums all players' alarms, so that many accounts with one each show too."""
    kind = ConcernKind.BAD_LUCK if test.is_bad_luck else ConcernKind.GOOD_LUCK
    return Topic(kind, scope="players")


def _alarms_of(test: AlarmKind) -> str:
    return f"alarms came from the test {test}"


# Each new player is one more trial of whether a test of luck ever gives an alarm.
_NEWCOMER = {
    topic: {_alarms_of(t): Trials(1, 0, _ALARM_CHANCE) for t in TESTS if _all_players(t) == topic}
    for topic in map(_all_players, TESTS)
}
