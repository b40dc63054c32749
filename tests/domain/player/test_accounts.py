"""Opening an account, moving gold in and out of it, and taking a seat."""

from typing import get_args

import pytest
from msgspec.structs import replace

from service.domain.events import player as events
from service.domain.events.house import LogRestored, Paused, Resumed
from service.domain.house.decide import configured
from service.domain.house.state import TableNotFound
from service.domain.player import commands, refusals
from service.domain.player.guards.transfers import MAX_BALANCE
from service.refusals import InvalidValue
from tests.domain.given import (
    CREATED,
    FOUNDED,
    FUNDED,
    HOUSE_SEQ,
    OPENED,
    RUBY,
    SEATED,
    committed,
    given,
)

DEMO = (replace(CREATED, demo=True), *FOUNDED[1:])
JADE = configured(replace(RUBY, id="jade"))


def test_an_account_opens_with_a_commitment_to_its_first_hand():
    given().when(commands.OpenAccount()).then(events.AccountOpened(), committed(1, after=0))


def test_an_account_opens_once():
    given(*OPENED).when(commands.OpenAccount()).then_refused(refusals.PlayerExists)


@pytest.mark.parametrize(
    "kind", [kind for kind in get_args(commands.PlayerCommand) if "Account" not in kind.__name__]
)
def test_every_other_command_needs_an_account(kind):
    command = kind(**dict.fromkeys(kind.__struct_fields__))
    given().when(command).then_refused(refusals.PlayerNotFound)


def test_an_event_that_could_not_be_read_back_is_refused():
    given(*OPENED).when(events.Deposited(0, "r", None)).then_refused(InvalidValue, "amount")


def test_a_deposit_keeps_its_reference_and_provider():
    given(*OPENED).when(events.Deposited(70, "r", "bank")).then(events.Deposited(70, "r", "bank"))


def test_an_account_is_full_when_purse_and_stack_together_reach_the_most():
    ada, room = given(*SEATED), MAX_BALANCE - 5000
    ada.when(events.Deposited(room + 1, "r", None)).then_refused(refusals.PurseFull)
    ada.when(events.Adjusted(room + 1, "r", "why")).then_refused(refusals.PurseFull)
    ada.when(events.Deposited(room, "r", None)).then(events.Deposited(room, "r", None))


def test_a_withdrawal_takes_from_the_purse_and_never_from_the_stack():
    ada = given(*SEATED)
    ada.when(events.Withdrawn(3001, "r", None)).then_refused(refusals.InsufficientPurse)
    ada.when(events.Withdrawn(3000, "r", "bank")).then(events.Withdrawn(3000, "r", "bank"))


def test_a_restore_holds_withdrawals_until_the_house_resumes():
    ada = given(*FUNDED).and_house(LogRestored(2, (), (), "why"))
    withdraw = events.Withdrawn(1, "r", None)
    ada.when(withdraw).then_refused(refusals.WithdrawalsHeld)
    ada.and_house(Resumed(None, "why")).when(withdraw).then(events.Withdrawn(1, "r", None))


def test_a_pause_holds_no_withdrawal():
    ada = given(*FUNDED).and_house(Paused(None, "why"))
    ada.when(events.Withdrawn(1, "r", None)).then(events.Withdrawn(1, "r", None))


@pytest.mark.parametrize("amount", [25, -5000])
def test_an_adjustment_goes_either_way(amount):
    adjust = events.Adjusted(amount, "r", "slip")
    given(*FUNDED).when(adjust).then(events.Adjusted(amount, "r", "slip"))


def test_an_adjustment_never_takes_the_purse_below_zero():
    adjust = events.Adjusted(-3001, "r", "slip")
    given(*SEATED).when(adjust).then_refused(refusals.InsufficientPurse)


def test_a_refill_tops_up_all_that_the_player_has_to_the_play_gold():
    ada = given(*SEATED, house=DEMO)
    ada.when(commands.Refill()).then_refused(refusals.RefillNotNeeded)
    ada = ada.and_player(events.Withdrawn(700, "out", None))
    ada.when(commands.Refill()).then(events.Deposited(700, "refill-random-5", "demo"))


def test_only_a_demo_refills():
    given(*OPENED).when(commands.Refill()).then_refused(refusals.NotADemo)


@pytest.mark.parametrize("amount", [RUBY.min_buy_in, RUBY.max_buy_in])
def test_a_buy_in_names_the_house_as_it_stood(amount):
    ada = given(*FUNDED).and_house(JADE)
    ada.when(commands.BuyIn("ruby", amount)).then(events.BoughtIn("ruby", amount, HOUSE_SEQ + 1))


@pytest.mark.parametrize("amount", [1, 1000])
def test_a_top_up_may_be_of_any_size_that_fits(amount):
    top_up = commands.BuyIn("ruby", amount)
    given(*SEATED).when(top_up).then(events.BoughtIn("ruby", amount, HOUSE_SEQ))


@pytest.mark.parametrize(
    ("past", "table", "amount", "refusal"),
    [
        (FUNDED, "pearl", 150, TableNotFound),
        (FUNDED, "ruby", 149, refusals.InvalidBuyIn),
        (FUNDED, "ruby", 3001, refusals.InvalidBuyIn),
        (OPENED, "ruby", 150, refusals.InsufficientPurse),
        (SEATED, "ruby", 0, refusals.InvalidBuyIn),
        (SEATED, "ruby", 1001, refusals.StackFull),
        (SEATED, "jade", 150, refusals.SeatedElsewhere),
    ],
)
def test_a_buy_in_is_refused(past, table, amount, refusal):
    given(*past).and_house(JADE).when(commands.BuyIn(table, amount)).then_refused(refusal)


def test_leaving_returns_the_whole_stack_to_the_purse():
    left = given(*SEATED).when(commands.Leave()).then(events.LeftTable("ruby", 2000))
    assert (left.player.purse, left.player.table, left.player.stack) == (5000, None, 0)
    left.when(commands.Leave()).then_refused(refusals.NotSeated)


def test_tokens_can_always_be_revoked():
    ada = given(*OPENED, events.TokensRevoked(None), events.Suspended("why"))
    ada.when(events.TokensRevoked("stolen")).then(events.TokensRevoked("stolen"))
