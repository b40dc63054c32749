"""Limits, self-exclusion and suspension."""

import pytest
from msgspec.structs import replace

from service.domain.events import player as events
from service.domain.events.player import LimitKind, LimitPeriod
from service.domain.game.tower import Outcome
from service.domain.player import commands, refusals
from tests.domain.given import NOW, OPENED, SEATED, given
from tests.domain.player.hands import bet, dealt_to, rows_of, seed_for

DAY, WEEK, MONTH = LimitPeriod
TOMORROW, IN_A_WEEK = "2026-03-05T12:00:00.000Z", "2026-03-11T12:00:00.000Z"
BARS = [events.Suspended("check"), events.SelfExcluded(IN_A_WEEK, None)]


def set_limit(amount, period=DAY, kind=LimitKind.DEPOSIT):
    return commands.SetLimit(kind, period, amount)


def limit(amount, period=DAY, kind=LimitKind.DEPOSIT, starts_at=NOW):
    return events.LimitSet(kind, period, amount, starts_at, None)


def can_deposit_only(ada, amount):
    ada.when(events.Deposited(amount + 1, "r", None)).then_refused(refusals.LimitReached)
    ada.when(events.Deposited(amount, "r", None)).then(events.Deposited(amount, "r", None))


@pytest.mark.parametrize("past", [[], [limit(None)], [limit(50, WEEK)], [limit(100)], [limit(101)]])
def test_a_limit_that_loosens_nothing_starts_at_once(past):
    asked = replace(set_limit(100), reason="asked")
    given(*OPENED, *past).when(asked).then(replace(limit(100), reason="asked"))


@pytest.mark.parametrize("looser", [101, None])
def test_loosening_waits_24_hours(looser):
    ada = given(*OPENED, limit(100, MONTH))
    ada = ada.when(set_limit(looser, MONTH)).then(limit(looser, MONTH, starts_at=TOMORROW))
    can_deposit_only(ada.after(hours=24, milliseconds=-1), 100)
    ada.after(hours=24).when(events.Deposited(101, "r", None)).then(
        events.Deposited(101, "r", None)
    )


def test_tightening_cancels_a_waiting_change():
    ada = given(*OPENED, limit(100), limit(1000, starts_at=TOMORROW))
    ada = ada.when(set_limit(50)).then(limit(50))
    can_deposit_only(ada, 50)
    can_deposit_only(ada.after(days=2), 50)


@pytest.mark.parametrize(("period", "days_left"), [(DAY, 0.5), (WEEK, 4.5), (MONTH, 27.5)])
def test_a_deposit_limit_starts_again_with_each_period(period, days_left):
    ada = given(*OPENED, events.Deposited(60, "first", None), limit(100, period))
    can_deposit_only(ada.after(days=days_left, milliseconds=-1), 40)
    can_deposit_only(ada.after(days=days_left), 100)


def test_a_withdrawal_makes_no_room_under_a_deposit_limit():
    past = events.Deposited(60, "in", None), events.Withdrawn(60, "out", None)
    can_deposit_only(given(*OPENED, *past, limit(100)), 40)


def test_a_bet_that_could_pass_the_loss_limit_is_refused():
    seed = seed_for(lambda tower: tower.outcome is Outcome.MISFORTUNE)
    ada = dealt_to(rows_of(seed)[-1].row, seed, stake=45).and_player(limit(60, kind=LimitKind.LOSS))
    next_bet = replace(bet(), commitment=ada.player.seed.commitment)
    ada.when(replace(next_bet, stake=30)).then_refused(refusals.LimitReached, saying="leaves 15")
    assert ada.when(next_bet).accepted().player.in_play == 15


def test_self_exclusion_can_be_lengthened_and_never_cut_short():
    ada = given(*OPENED).when(commands.SelfExclude(1)).then(events.SelfExcluded(TOMORROW, None))
    ada = ada.when(commands.SelfExclude(7, "more")).then(events.SelfExcluded(IN_A_WEEK, "more"))
    ada.when(commands.SelfExclude(6)).then_refused(refusals.ExclusionStands)
    ada.when(events.Reinstated("asked")).then_refused(refusals.NotSuspended)


@pytest.mark.parametrize(
    "command", [bet(), commands.BuyIn("ruby", 1), events.Deposited(1, "r", None)]
)
def test_self_exclusion_stops_play_and_deposits_until_it_ends(command):
    ada = given(*SEATED, events.SelfExcluded(IN_A_WEEK, None))
    ada.after(days=7, milliseconds=-1).when(command).then_refused(refusals.PlayerExcluded)
    ada.after(days=7).when(command).then(*given(*SEATED).when(command).events())


def test_an_excluded_player_can_withdraw():
    ada = given(*SEATED, events.SelfExcluded(IN_A_WEEK, None))
    ada.when(events.Withdrawn(1, "r", None)).then(events.Withdrawn(1, "r", None))


@pytest.mark.parametrize(
    "command",
    [
        bet(),
        commands.BuyIn("ruby", 1),
        events.Deposited(1, "r", None),
        events.Withdrawn(1, "r", None),
        events.Suspended("again"),
    ],
)
def test_a_suspension_stops_a_command_until_the_player_is_reinstated(command):
    ada = given(*SEATED).when(events.Suspended("check")).then(events.Suspended("check"))
    ada.when(command).then_refused(refusals.PlayerSuspended)
    ada = ada.when(events.Reinstated("clear")).then(events.Reinstated("clear"))
    ada.when(command).then(*given(*SEATED).when(command).events())


@pytest.mark.parametrize("bar", BARS)
def test_a_barred_player_can_finish_the_hand_leave_and_be_adjusted(bar):
    ada = dealt_to(2, "any").and_player(bar).when(commands.CashOut(1, 2)).accepted()
    ada.when(commands.Leave()).then(events.LeftTable("ruby", 1985 + rows_of("any")[0].payout))
    ada.when(events.Adjusted(5, "r", "slip")).then(events.Adjusted(5, "r", "slip"))
