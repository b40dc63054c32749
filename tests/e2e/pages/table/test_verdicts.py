"""The table's checks accuse a crooked house, and never an honest one."""

from playwright.sync_api import expect

from tests.e2e.pages.looks import button, expect_checks
from tests.e2e.pages.table.visits import CASH_OUT, VERIFIED, bet, catch_up, falls_at_once, press
from tests.world import ok

UNSEEN = ["Not checked", "Passed", "Passed"]


def test_a_forged_answer_is_shown_as_failed(world, tab, ada):
    anothers = world.seat("bob").play(stop_at=2) | {"player": ada.id}
    forgeries = [
        (lambda hand: hand.update(payout=hand["payout"] - 1), "Payout"),
        (lambda hand: hand.update(gate=(hand["gate"] + 1) % 8), "Cards"),
        (lambda hand: hand.update(stake=30), "Payout"),
        (lambda hand: hand.update(anothers), "Commitment"),
    ]
    for forge, check in forgeries:
        world.network.forge("cash-out", forge)
        bet(tab)
        expect(tab.get_by_role("alert")).to_have_count(0)
        press(tab, CASH_OUT)
        expect(tab.get_by_role("alert")).to_contain_text("This hand failed its check")
        expect(tab.locator(f"[data-check={check}] .check-status")).to_have_text("Failed")


def test_a_house_that_deals_on_after_a_cash_out_is_caught(world, tab, ada):
    world.network.once("cash-out", lambda _: world.app.json.response(ok(ada.deal())))
    bet(tab, ada.seed_for(falls_at_once))
    press(tab, CASH_OUT)
    expect(tab.locator("#checks")).to_contain_text("FailedThe hand ends at row 3, but you chose")


def test_a_commitment_that_this_tab_never_saw_is_not_vouched_for(tab, ada):
    ada.play()
    tab.reload()
    expect_checks(tab, *UNSEEN)


def test_without_the_browsers_cryptography_nothing_is_called_verified(tab, ada):
    tab.evaluate("delete Crypto.prototype.subtle")
    bet(tab)
    press(tab, CASH_OUT)
    expect_checks(tab, "Not checked")


def test_a_bet_that_got_no_answer_binds_only_the_hand_that_holds_it(world, tab, ada):
    def bet_unanswered(client_seed):
        world.network.cut = True
        tab.get_by_label("Your client seed").fill(client_seed)
        press(tab, "Bet")
        expect(tab.get_by_role("alert")).to_contain_text("cannot be reached. Trying again")
        tab.reload()
        world.network.cut = False

    bet_unanswered("never arrives")
    ada.play(client_seed="from another tab")
    tab.reload()
    expect_checks(tab, *UNSEEN)
    expect(tab.get_by_role("alert")).to_have_count(0)

    bet_unanswered("arrives late")
    ada.play(client_seed="arrives late")
    tab.reload()
    expect_checks(tab, *VERIFIED)


def test_a_bet_that_is_refused_or_cannot_be_made_changes_no_verdict(tab, ada):
    bet(tab)
    tab.get_by_label("Your client seed").press("Enter")
    press(tab, CASH_OUT)
    expect_checks(tab, *VERIFIED)
    expect(tab.get_by_role("alert")).to_have_count(0)
    assert len([url for url in ada.world.network.seen if url.endswith("/hands")]) == 1

    tab.get_by_label("Stake:").fill("1500")
    press(tab, "Bet")
    expect(tab.get_by_role("alert")).to_contain_text("does not cover that stake")
    tab.reload()
    expect_checks(tab, *VERIFIED)


def test_a_bet_placed_where_another_tab_moved_the_player_accuses_nobody(tab, ada):
    ok(ada.post("/leave"))
    ok(ada.post("/buy-ins", table="tavern", amount=300))
    bet(tab)
    press(tab, CASH_OUT)
    expect_checks(tab, "Passed", "Not checked", "Passed")


def test_a_repeated_answer_that_shows_a_later_hand_accuses_nobody(world, tab, ada):
    bet(tab)
    world.network.lose_answer("cash-out", meanwhile=ada.bet)
    press(tab, CASH_OUT)
    expect(tab.locator("#hand-number")).to_have_text("2")
    expect(button(tab, CASH_OUT)).to_be_visible()
    ok(ada.cash_out())
    catch_up(tab)
    expect_checks(tab, *UNSEEN)
