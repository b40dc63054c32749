"""The controls that cannot be undone: a void by ops, a closed account, a permanent exclusion."""

from dataclasses import dataclass
from typing import get_args

import pytest
from msgspec.structs import replace

from service.domain.events import player as events
from service.domain.events.house import SeedKeyAdded
from service.domain.game.tower import Outcome
from service.domain.player import commands, refusals
from service.domain.player.commands import VoidHand
from service.store.vault import KeyMissing
from tests.domain.given import (
    FUNDED,
    OPENED,
    SEATED,
    SEED_KEYS,
    Scenario,
    committed,
    given,
    retiring,
    server_seed,
)
from tests.domain.player import seamless
from tests.domain.player.hands import FIRST_SEED, bet, dealt_to, rows_of, seed_for

VOID, CLOSE = VoidHand(1, "stuck"), events.AccountClosed("asked")
EXCLUDE = events.PermanentlyExcluded("asked")
CLOSED, EXCLUDED = events.AccountClosed("asked"), events.PermanentlyExcluded("asked")


@dataclass(frozen=True)
class WithoutFirstKey(Scenario):
    @property
    def dealer(self):
        def seed_key(key):
            if key == "first":
                raise KeyMissing(key)
            return SEED_KEYS[key]

        return replace(super().dealer, seed_key=seed_key)


@pytest.mark.parametrize("ahead", [True, False])
def test_a_void_pays_the_greater_of_the_stake_and_the_row_and_reveals_the_seed(ahead):
    def wanted(tower):
        return len(tower.rows) > 2 and (tower.rows[1].payout > 15) is ahead

    seed = seed_for(wanted)
    ada, payout = dealt_to(3, seed), rows_of(seed)[1].payout if ahead else 15
    after = ada.when(VOID).then(
        events.HandVoided(1, 3, "stuck"),
        events.HandSettled(1, Outcome.VOID, payout, server_seed(FIRST_SEED)),
        committed(2, after=7),
    )
    assert after.player.stack == 2000 - 15 + payout
    assert after.player.hand.seqs == (2, 5, 6, 7, 8, 9)
    after.when(VOID).then_refused(refusals.HandEnded)
    after.when(VoidHand(2, "stuck")).then_refused(refusals.HandNotFound)


def test_a_seamless_void_owes_the_wallet_a_credit():
    payout, seed = max(30, seamless.PAYOUT), server_seed(seamless.SEED)
    ids = {"debit": seamless.DEBIT, "credit": seamless.CREDIT}
    after = (
        given(*seamless.PLACED)
        .when(VOID)
        .then(
            events.HandVoided(1, 2, "stuck"),
            events.HandSettled(1, Outcome.VOID, payout, seed, **ids),
            committed(2, after=5),
        )
    )
    assert (after.player.stack, after.player.wallet.owed.amount) == (0, payout)


def test_a_hand_whose_key_is_missing_ends_without_its_seed_once_there_is_a_new_key():
    playing = dealt_to(2, "any")
    stuck = WithoutFirstKey(playing.player, playing.house)
    stuck.when(commands.CashOut(1, 2)).then_refused(KeyMissing)
    stuck.when(VOID).then_refused(KeyMissing)  # the next hand's commitment needs a key too
    stuck.and_house(SeedKeyAdded("second")).when(VOID).then(
        events.HandVoided(1, 2, "stuck"),
        events.HandSettled(1, Outcome.VOID, max(15, rows_of("any")[0].payout), None),
        committed(2, after=6, key="second"),
    )


def test_an_account_closes_only_with_nothing_left_in_it():
    given(*OPENED, events.Suspended("why")).when(CLOSE).then(CLOSED)
    given(*FUNDED).when(CLOSE).then_refused(refusals.BalanceRemains, "purse holds 5")
    all_at_the_table = given(*SEATED, events.Withdrawn(3000, "out", None))
    all_at_the_table.when(CLOSE).then_refused(refusals.BalanceRemains, "the stack 2")
    dealt_to(2, "any").when(CLOSE).then_refused(refusals.HandOpen)
    for history in (seamless.REQUESTED, seamless.FAILED, seamless.SETTLED):
        given(*history).when(CLOSE).then_refused(refusals.WalletPending)
    given(*seamless.SETTLED, seamless.PAID).when(CLOSE).then(CLOSED)


def test_a_closed_account_refuses_every_command_but_these():
    closed, exempt = given(*seamless.OPENED, CLOSED), {}
    bookings = {
        commands.BookDeposit,
        commands.ChargeBack,
        events.LostCallBooked,
        events.DepositBooked,
        events.ChargedBack,
    }
    kinds = set(get_args(commands.PlayerCommand))
    for kind in kinds - bookings:
        command = kind(*["x"] * len(kind.__struct_fields__))
        try:
            exempt[kind] = closed.when(command).events()
        except refusals.PlayerClosed:
            continue
        except refusals.PlayerExists as refusal:
            exempt[kind] = str(refusal)
    assert exempt == {
        commands.OpenAccount: "The account ada is closed, and its id stays taken.",
        events.TokensRevoked: [events.TokensRevoked("x")],
        events.SessionEnded: [events.SessionEnded()],
        commands.ReplaceRetiredSeed: [],
        commands.PlaceBet: [],
        commands.FailBet: [],
        commands.ExpireBet: [],
        commands.Confirm: [],
        commands.NoteAlreadyClosed: [],
    }


def test_a_closed_account_gets_no_new_seed_but_a_late_payment_is_still_recorded():
    closed = given(*seamless.SETTLED, seamless.BY_BANK).when(CLOSE).then(CLOSED)
    closed.and_house(*retiring()).when(commands.ReplaceRetiredSeed()).then()
    closed.when(commands.Confirm(seamless.CREDIT, 1000)).then(seamless.PAID_LATE)


def test_a_permanent_exclusion_stops_bets_and_deposits_for_ever_and_lets_money_out():
    ada = given(*SEATED).when(commands.SelfExclude(7)).accepted().when(EXCLUDE).then(EXCLUDED)
    ada = ada.after(days=365 * 500)
    for command in (bet(), events.Deposited(1, "more", None), commands.BuyIn("ruby", 1)):
        ada.when(command).then_refused(refusals.PlayerExcluded, "excluded permanently")
    for command in (EXCLUDE, commands.SelfExclude(1)):
        ada.when(command).then_refused(refusals.ExclusionStands)
    ada.when(events.Reinstated("please")).then_refused(refusals.NotSuspended)
    emptied = (
        ada.when(commands.Leave()).accepted().when(events.Withdrawn(5000, "all", None)).accepted()
    )
    emptied.when(CLOSE).then(CLOSED)


def test_a_permanent_exclusion_lets_an_open_hand_finish_and_fails_a_requested_bet():
    playing = dealt_to(2, "any").when(EXCLUDE).then(EXCLUDED)
    assert playing.when(commands.CashOut(1, 2)).accepted().player.open_hand is None
    given(*seamless.REQUESTED, EXCLUDED).when(seamless.PLACE).then(
        seamless.failure("player_excluded", after=4)
    )
