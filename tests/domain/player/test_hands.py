"""Bets, deals, cash-outs and voids. Each tower is fixed by its client seed."""

import pytest
from msgspec.structs import replace

from service.domain.events.house import Paused, Resumed, SeedKeyAdded
from service.domain.events.player import (
    AccountOpened,
    BoughtIn,
    CashedOut,
    HandSettled,
    LeftTable,
    Withdrawn,
)
from service.domain.game.tower import Outcome
from service.domain.house.decide import configured
from service.domain.player import refusals
from service.domain.player.commands import (
    BuyIn,
    CashOut,
    Deal,
    Leave,
    ReplaceRetiredSeed,
    Target,
)
from service.log.envelope import CorruptLog
from tests.domain.given import (
    FUNDED,
    HOUSE_SEQ,
    RUBY,
    SEATED,
    bet_on,
    committed,
    given,
    retiring,
    server_seed,
)
from tests.domain.player.hands import FIRST_SEED, bet, dealt_to, rows_of, seed_for

SERVER_SEED = server_seed(FIRST_SEED)
STANDS = seed_for(lambda tower: tower.outcome is Outcome.TOP)


@pytest.mark.parametrize("stake", [15, 45, 150])
def test_a_bet_fixes_the_terms_and_deals_row_2(stake):
    placed = bet_on(RUBY.terms, 1, "mine", stake=stake)
    after = given(*SEATED).when(bet(stake, "mine")).then(placed, rows_of("mine", stake)[0])
    assert (after.player.stack, after.player.in_play) == (2000 - stake, stake)


@pytest.mark.parametrize(
    "target", [Target(2), Target(5), Target(8), Target(payout=1), Target(payout=16), Target(4, 20)]
)
def test_a_bet_with_a_target_records_what_single_moves_would(target):
    for client_seed in (STANDS, *map(str, range(20))):
        ada, move, singly = given(*SEATED), bet(15, client_seed), []
        while move:
            singly += ada.when(move).events()
            ada, move = ada.when(move).accepted(), None
            if hand := ada.player.open_hand:
                row = hand.rows[-1]
                is_reached = row.row == target.row or row.payout >= (target.payout or 10**9)
                move = CashOut(1, row.row) if is_reached else Deal(1, row.row + 1)
        at_once = given(*SEATED).when(replace(bet(15, client_seed), cash_out_at=target))
        at_once.then(*singly[:-1], committed(2, after=len(SEATED)))


@pytest.mark.parametrize("stake", [-15, 0, 14, 16, 165])
def test_a_stake_is_a_multiple_of_the_least_within_the_tables_range(stake):
    given(*SEATED).when(bet(stake)).then_refused(refusals.InvalidStake)


def test_new_table_limits_bind_the_next_bet():
    ada = given(*SEATED).and_house(configured(replace(RUBY, max_stake=30)))
    ada.when(bet(45)).then_refused(refusals.InvalidStake, saying="30 gold, not 45 gold")


def test_a_bet_needs_a_seat():
    given(*FUNDED).when(bet()).then_refused(refusals.NotSeated)


def test_a_stake_comes_from_the_stack_alone():
    ada = given(*FUNDED, BoughtIn("ruby", 30, HOUSE_SEQ))
    ada.when(bet(45)).then_refused(refusals.InsufficientStack)
    assert ada.when(bet(30)).accepted().player.stack == 0


def test_a_bet_must_name_the_commitment_to_the_next_hand():
    ada = dealt_to(2, STANDS).when(CashOut(1, 2)).accepted()
    ada.when(bet()).then_refused(refusals.StaleCommitment, saying=ada.player.seed.commitment)
    again = replace(bet(), commitment=ada.player.seed.commitment)
    assert ada.when(again).accepted().player.open_hand.number == 2


def test_no_card_is_drawn_from_a_seed_that_the_key_does_not_give():
    ada = given(AccountOpened(), replace(FIRST_SEED, salt="another"), *SEATED[2:])
    ada.when(bet()).then_refused(refusals.SeedMismatch)


def test_a_history_without_a_commitment_is_corrupt():
    given(AccountOpened(), *SEATED[2:]).when(bet()).then_refused(CorruptLog)


@pytest.mark.parametrize("table", [None, "ruby"])
def test_a_pause_stops_bets_and_buy_ins_until_it_is_lifted(table):
    ada = given(*SEATED).and_house(Paused(table, "drill"))
    ada.when(bet()).then_refused(refusals.TablePaused)
    ada.when(BuyIn("ruby", 1)).then_refused(refusals.TablePaused)
    ada.when(Leave()).then(LeftTable("ruby", 2000))
    assert ada.and_house(Resumed(table, "done")).when(bet()).accepted().player.open_hand


def test_a_pause_of_another_table_stops_nothing():
    ada = given(*SEATED).and_house(configured(replace(RUBY, id="jade")), Paused("jade", "drill"))
    assert ada.when(bet()).accepted().player.open_hand


def test_an_open_hand_goes_on_through_a_pause():
    dealt_to(2, STANDS).and_house(Paused(None, "drill")).when(Deal(1, 3)).then(rows_of(STANDS)[1])


@pytest.mark.parametrize("command", [bet(), BuyIn("ruby", 1), Leave()], ids=repr)
def test_an_open_hand_must_end_first(command):
    dealt_to(2, STANDS).when(command).then_refused(refusals.HandOpen)


def test_the_purse_can_be_emptied_while_a_hand_is_open():
    ada = dealt_to(2, STANDS)
    ada.when(Withdrawn(3001, "r", None)).then_refused(refusals.InsufficientPurse)
    paid = ada.when(Withdrawn(3000, "r", None)).then(Withdrawn(3000, "r", None))
    assert paid.player.balance == 2000


def test_a_deal_that_leaves_a_choice_records_its_row_and_reveals_nothing():
    ada = dealt_to(2, STANDS)
    for row in rows_of(STANDS)[1:-1]:
        ada = ada.when(Deal(1, row.row)).then(row)
    assert ada.player.open_hand.rows[-1].row == 7


@pytest.mark.parametrize("outcome", [Outcome.MISFORTUNE, Outcome.TOP, Outcome.JACKPOT])
def test_a_deal_that_ends_the_hand_settles_it_and_commits_to_the_next(outcome):
    seed = seed_for(lambda tower: tower.outcome is outcome)
    last = rows_of(seed)[-1]
    ada = dealt_to(last.row - 1, seed)
    settled = HandSettled(1, outcome, last.payout, SERVER_SEED)
    after = ada.when(Deal(1, last.row)).then(last, settled, committed(2, ada.player.head.seq))
    assert after.player.stack == 1985 + last.payout
    assert (last.payout == 0) == (outcome is Outcome.MISFORTUNE)


@pytest.mark.parametrize("row", [2, 5, 7])
def test_a_cash_out_pays_the_standing_row(row):
    ada, payout = dealt_to(row, STANDS, stake=45), 3 * rows_of(STANDS)[row - 2].points
    ada.when(CashOut(1, row)).then(
        CashedOut(1, row),
        HandSettled(1, Outcome.CASHED_OUT, payout, SERVER_SEED),
        committed(2, ada.player.head.seq),
    )


@pytest.mark.parametrize("move", [Deal(1, 3), Deal(1, 5), CashOut(1, 2), CashOut(1, 4)], ids=repr)
def test_a_move_names_the_row_that_the_player_saw(move):
    dealt_to(3, STANDS).when(move).then_refused(refusals.StaleRow, "Cash out row 3, or deal row 4.")


@pytest.mark.parametrize("move", [Deal(0, 3), Deal(2, 3), CashOut(2, 2)], ids=repr)
def test_a_move_needs_a_hand_that_was_played(move):
    dealt_to(2, STANDS).when(move).then_refused(refusals.HandNotFound)


@pytest.mark.parametrize("move", [Deal(1, 3), CashOut(1, 2)], ids=repr)
def test_an_ended_hand_takes_no_move_even_when_the_next_stands_at_that_row(move):
    ada = dealt_to(2, STANDS).when(CashOut(1, 2)).accepted()
    ada.when(move).then_refused(refusals.HandEnded)
    ada = ada.when(replace(bet(), commitment=ada.player.seed.commitment)).accepted()
    ada.when(move).then_refused(refusals.HandEnded)


def test_a_seed_whose_key_is_only_replaced_is_kept():
    dealt_to(2, STANDS).and_house(SeedKeyAdded("second")).when(ReplaceRetiredSeed()).then()


def test_an_unused_commitment_under_a_retired_key_is_replaced():
    ada = given(*SEATED).and_house(*retiring())
    ada = ada.when(ReplaceRetiredSeed()).then(committed(1, len(SEATED), "second"))
    ada.when(ReplaceRetiredSeed()).then()


@pytest.mark.parametrize(("lost", "revealed"), [(False, SERVER_SEED), (True, None)])
@pytest.mark.parametrize(("points", "paid"), [(7, 15), (24, 24)])
def test_a_void_pays_the_greater_of_the_stake_and_the_standing_row(lost, revealed, points, paid):
    seed = seed_for(lambda tower: tower.rows[0].points == points)
    ada = dealt_to(2, seed).and_house(*retiring(lost))
    void = HandSettled(1, Outcome.VOID, paid, revealed, retired_at=HOUSE_SEQ + 2)
    ada.when(ReplaceRetiredSeed()).then(void, committed(2, ada.player.head.seq, "second"))
