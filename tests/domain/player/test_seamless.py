"""The seamless wallet's state machine: each command in each state."""

import msgspec
import pytest
from msgspec.structs import replace

from service.domain.events import player as events
from service.domain.events.house import Paused
from service.domain.game.tower import Outcome
from service.domain.house.decide import configured
from service.domain.player import commands, refusals
from service.domain.player.state import Player
from tests.domain.given import HOUSE_SEQ, NOW, RUBY, SEATED, committed, given, retiring, server_seed
from tests.domain.player.seamless import (
    ALREADY_CLOSED,
    BET,
    CREDIT,
    CREDIT_FIELDS,
    DEBIT,
    FAILED,
    OPENED,
    PAYOUT,
    PLACE,
    PLACED,
    REQUEST,
    REQUESTED,
    ROLLBACK,
    ROLLBACK_FIELDS,
    ROLLED_BACK,
    SEED,
    SESSION,
    SETTLED,
    WAGER,
    failure,
)

LOSS_LIMIT = events.LimitSet(events.LimitKind.LOSS, events.LimitPeriod.DAY, 29, NOW, None)
OBSTACLES = [
    ([], [Paused(None, "why")], refusals.TablePaused),
    ([], [configured(replace(RUBY, min_stake=45))], refusals.InvalidStake),
    ([events.SelfExcluded("2027-01-01T00:00:00.000Z", None)], [], refusals.PlayerExcluded),
    ([events.Suspended("why")], [], refusals.PlayerSuspended),
    ([LOSS_LIMIT], [], refusals.LimitReached),
]
OWING = [(SETTLED, CREDIT_FIELDS), (FAILED, ROLLBACK_FIELDS)]


def next_bet(scenario):
    return scenario.when(replace(BET, commitment=scenario.player.seed.commitment))


def test_the_kind_of_wallet_is_fixed_when_the_account_opens():
    seamless = given().when(commands.EnsureAccount(True)).then(*OPENED)
    purse = given().when(commands.EnsureAccount()).then(events.AccountOpened(), SEED)
    for account, kind in ((seamless, True), (purse, False)):
        account.when(commands.EnsureAccount()).then()
        account.when(commands.EnsureAccount(kind)).then()
        account.when(commands.EnsureAccount(not kind)).then_refused(refusals.WrongWallet)


@pytest.mark.parametrize(
    "command",
    [
        events.Deposited(5, "a", None),
        events.Withdrawn(5, "a", None),
        events.Adjusted(5, "a", "why"),
        commands.BuyIn("ruby", 150),
        commands.Leave(),
    ],
)
def test_a_seamless_player_has_no_purse_or_stack(command):
    given(*OPENED).when(command).then_refused(refusals.WrongWallet)


def test_a_seamless_bet_must_name_its_table():
    bet = commands.Bet(30, "lucky", SEED.commitment)
    given(*OPENED).when(bet).then_refused(refusals.TableRequired)


def test_a_player_with_a_purse_may_name_the_table_where_they_sit():
    plain = given(*SEATED).when(commands.Bet(30, "lucky", SEED.commitment)).events()
    given(*SEATED).when(BET).then(*plain)
    given(*SEATED).when(replace(BET, table="tavern")).then_refused(refusals.SeatedElsewhere)
    given(*SEATED).when(PLACE).then_refused(refusals.WrongWallet)


def test_a_request_deals_no_card_and_holds_no_money():
    player = given(*OPENED).when(BET).then(REQUEST).player
    assert (player.hand, player.balance, player.wallet.pending.id) == (None, 0, DEBIT)


def test_a_request_names_the_commitment_that_stands():
    given(*OPENED).when(replace(BET, commitment="0" * 64)).then_refused(refusals.StaleCommitment)


@pytest.mark.parametrize("history", [REQUESTED, SETTLED, FAILED])
def test_no_bet_is_taken_while_the_wallet_has_something_to_confirm(history):
    next_bet(given(*history)).then_refused(refusals.WalletPending)


def test_no_bet_is_taken_while_a_hand_is_open():
    given(*PLACED).when(BET).then_refused(refusals.HandOpen)


def test_the_debit_places_the_bet_with_the_cards_that_a_purse_would_get():
    _, row = given(*SEATED).when(BET).events()
    placed = events.BetPlaced(**WAGER, house_seq=HOUSE_SEQ, debit=DEBIT, balance=970)
    player = given(*REQUESTED).when(PLACE).then(placed, row).player
    assert (player.stack, player.in_play, player.hand.seqs) == (0, 30, (2, 3, 4, 5))
    assert (player.wallet.balance, player.wallet.pending) == (970, None)


@pytest.mark.parametrize(("of_player", "of_house", "refusal"), OBSTACLES)
def test_each_guard_is_asked_before_the_debit_and_again_after_it(of_player, of_house, refusal):
    given(*OPENED, *of_player).and_house(*of_house).when(BET).then_refused(refusal)
    failed = failure(refusal.code, 3 + len(of_player), house_seq=HOUSE_SEQ + len(of_house))
    given(*REQUESTED, *of_player).and_house(*of_house).when(PLACE).then(failed)


@pytest.mark.parametrize("code", ["insufficient_funds", "wallet_refused"])
def test_a_wallet_that_refused_is_owed_nothing(code):
    failed = failure(code, wallet_code="NO", rollback=None)
    after = given(*REQUESTED).when(commands.FailBet(DEBIT, code, "NO")).then(failed)
    after.when(BET).then_refused(refusals.StaleCommitment)
    (again,) = next_bet(after).events()
    assert again.hand == 1
    assert again.debit != DEBIT


def test_a_wallet_that_did_not_answer_is_owed_a_rollback():
    fail = commands.FailBet(DEBIT, "wallet_unavailable")
    player = given(*REQUESTED).when(fail).then(FAILED[-1]).player
    owed = player.wallet.owed
    assert (owed.kind, owed.id, owed.amount, owed.session) == ("rollback", ROLLBACK, 30, SESSION)
    assert (player.seed, player.balance) == (committed(1, after=3), 30)


def test_anyone_may_fail_a_request_once_its_deadline_has_passed():
    given(*REQUESTED).after(milliseconds=9999).when(commands.ExpireBet()).then()
    given(*REQUESTED).after(seconds=10).when(commands.ExpireBet()).then(FAILED[-1])


def test_a_stake_that_is_confirmed_after_the_deadline_is_returned():
    given(*REQUESTED).after(milliseconds=9999).when(PLACE).then(*PLACED[3:])
    given(*REQUESTED).after(seconds=10).when(PLACE).then(FAILED[-1])


@pytest.mark.parametrize("history", [PLACED, FAILED, SETTLED])
def test_a_request_ends_once(history):
    for command in (PLACE, commands.FailBet(DEBIT, "wallet_refused"), commands.ExpireBet()):
        given(*history).after(hours=1).when(command).then()


def test_a_late_answer_does_not_end_the_next_request():
    waiting = next_bet(given(*FAILED, ROLLED_BACK)).accepted()
    waiting.when(PLACE).then()
    waiting.when(commands.Confirm(ROLLBACK, 1000)).then()
    waiting.when(commands.Confirm(waiting.player.wallet.pending.id, 1000)).then()


@pytest.mark.parametrize("lost", [False, True])
def test_a_retired_key_fails_the_request_and_never_moves_it_to_another_seed(lost):
    revealed = None if lost else server_seed(SEED)
    failed = failure("stale_commitment", 3, "second", server_seed=revealed, house_seq=HOUSE_SEQ + 2)
    for command in (commands.ReplaceRetiredSeed(), PLACE):
        given(*REQUESTED).and_house(*retiring(lost)).when(command).then(failed)


def test_a_settled_hand_owes_a_credit_and_counts_towards_limits():
    settled = events.HandSettled(
        1, Outcome.CASHED_OUT, PAYOUT, server_seed(SEED), debit=DEBIT, credit=CREDIT
    )
    cashing = given(*PLACED).when(commands.CashOut(1, 2))
    player = cashing.then(events.CashedOut(1, 2), settled, committed(2, after=5)).player
    owed = player.wallet.owed
    assert (owed.kind, owed.amount, owed.table, owed.session) == ("credit", PAYOUT, "ruby", SESSION)
    assert (player.stack, player.balance) == (0, PAYOUT)
    assert (player.lost.day, player.net) == (30 - PAYOUT, PAYOUT - 30)


def test_a_void_is_paid_to_the_wallet():
    voiding = given(*PLACED).and_house(*retiring(lost=True)).when(commands.ReplaceRetiredSeed())
    player = voiding.accepted().player
    owed = player.wallet.owed
    assert (player.stack, owed.outcome, owed.amount) == (0, "void", max(30, PAYOUT))


@pytest.mark.parametrize(("history", "fields"), OWING)
def test_a_confirmation_is_recorded_once_and_frees_the_player(history, fields):
    confirm = commands.Confirm(fields[2], 1234)
    after = given(*history).when(confirm).then(events.WalletConfirmed(*fields, 1234))
    assert (after.player.balance, after.player.wallet.balance) == (0, 1234)
    after.when(confirm).then()
    next_bet(after).accepted()


@pytest.mark.parametrize(("history", "fields"), OWING)
def test_ops_settles_what_is_owed_and_a_confirmation_after_that_is_marked_late(history, fields):
    settle = commands.SettleByOtherMeans(fields[2], "by bank")
    given(*history).when(replace(settle, id=DEBIT)).then_refused(refusals.NotOwed, fields[2])
    after = given(*history).when(settle).then(events.SettledByOtherMeans(*fields, "by bank"))
    after.when(settle).then_refused(refusals.NotOwed, "owed nothing")
    confirm = commands.Confirm(fields[2], 1234)
    late = next_bet(after).accepted().when(confirm).then(events.WalletConfirmedLate(*fields, 1234))
    assert late.player.wallet.pending.kind == "debit"
    late.when(confirm).then()


def test_a_debit_that_was_already_closed_stays_pending_until_ops_settles_it():
    note = commands.NoteAlreadyClosed(CREDIT)
    after = given(*SETTLED).when(note).then(ALREADY_CLOSED)
    after.when(note).then()
    next_bet(after).then_refused(refusals.WalletPending)
    next_bet(after.when(commands.SettleByOtherMeans(CREDIT, "matches")).accepted()).accepted()


def test_a_balance_is_recorded_unless_it_is_known_or_older_than_the_one_known():
    given(*PLACED).when(commands.ReportBalance(2000, 5)).then(events.WalletBalanceReported(2000))
    given(*PLACED).when(commands.ReportBalance(970, 5)).then()
    given(*PLACED).when(commands.ReportBalance(1000, 3)).then()


@pytest.mark.parametrize("history", [OPENED, REQUESTED, PLACED, SETTLED, FAILED])
def test_every_state_survives_a_snapshot(history):
    player = given(*history).player
    assert msgspec.json.decode(msgspec.json.encode(player), type=Player) == player
