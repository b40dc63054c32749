"""The table under a brand's rules, in the brand's own frame and currency."""

import json

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect
from werkzeug import Response

from tests.brands import UK, BrandAccount, with_brands
from tests.e2e.pages.looks import barriers, button, expect_checks
from tests.e2e.pages.table.lobby import frame, heard
from tests.e2e.pages.table.visits import CASH_OUT, VERIFIED, bet, catch_up, pays, press
from tests.stack import eventually
from tests.world import ok


@pytest.fixture
def world(framed_world):
    return framed_world


@pytest.fixture
def uk(world, home):
    """Gives the brand these rules."""
    return lambda **rules: with_brands(world, replace(UK, frame_origins=(home,), **rules))


def test_the_stake_is_picked_from_a_list_and_the_rules_give_its_figures(uk, home, tab):
    world = uk(currencies={"GBP": replace(UK.currencies["GBP"], stakes=(10, 30, 150))})
    ada = BrandAccount(world)
    game = frame(tab, home, ada, brand="uk", max_stake=30)
    stake = game.get_by_role("combobox", name="Stake")
    expect(stake.locator("option")).to_have_text(["0.10 GBP", "0.30 GBP"])
    expect(game.locator("#stake-return")).to_contain_text("92.6% to 99.5%")
    stake.select_option("0.30 GBP")
    expect(game.locator("#stake-return")).to_contain_text("about 99.4%")
    assert eventually(lambda: heard(tab))[0] == ("ready", {"currency": "GBP", "decimals": 2})
    assert barriers(game) == {}

    press(game, "Rules")
    largest = world.casino.house.current().table("ruby").largest_payout(150) / 100
    expect(game.locator("#rules")).to_contain_text(
        f"The largest payout is {largest:,.2f} GBP, on a stake of 1.50 GBP."
    )
    expect(game.locator("#rules")).to_contain_text("at a stake of 0.30 GBP: about 99.4%")
    press(game, "Close")
    bet(game)
    assert ada.state.hand.bet.stake == 30


def test_the_wait_before_the_next_hand_is_counted_down_even_after_a_reload(uk, home, page, clock):
    ada = BrandAccount(uk(min_hand_seconds=20))
    page.clock.install()
    game = frame(page, home, ada, brand="uk")
    bet(game)
    press(game, CASH_OUT)
    expect(button(game, "Bet in")).to_be_disabled()
    game.evaluate("location.reload()")
    press(game, "Bet")
    expect(game.get_by_role("alert")).to_contain_text("The next hand cannot start yet.")
    expect(button(game, "Bet in")).to_be_disabled()
    clock.advance(seconds=20)
    page.clock.run_for(20_000)
    bet(game)


def test_the_servers_reality_check_holds_every_bet_until_the_player_chooses_to_go_on(
    uk, home, tab, clock
):
    ada = BrandAccount(uk(reality_check_minutes=10))
    for _ in range(2):
        ada.play(client_seed=ada.seed_for(pays(9)), stop_at=2)
        clock.advance(minutes=6)
    game = frame(tab, home, ada, brand="uk")
    check = game.get_by_role("alertdialog")
    press(game, "Bet")
    expect(check).to_contain_text("You have been playing for 12 minutes.")
    tab.keyboard.press("Escape")
    expect(check).to_be_hidden()
    press(game, "Bet")
    press(check, "Keep playing")
    expect(game.locator("main")).to_have_attribute("aria-busy", "false")
    assert ada.state.hands_played == 2
    bet(game)


def test_the_brands_links_and_its_wallets_words_are_shown_and_what_it_forbids_is_not(uk, home, tab):
    world = uk(protection_url=f"{home}/safer", auto_cash_out=False)
    ada = BrandAccount(world)
    game = frame(tab, home, ada, brand="uk", cashier_url=f"{home}/cashier")
    expect(game.get_by_role("link", name="Limits")).to_have_attribute("href", f"{home}/safer")
    for absent in (button(game, "Limits"), button(game, "Cash out at"), game.locator("#cashier")):
        expect(absent).to_be_hidden()

    def with_message(forward):
        refusal = forward().json
        refusal["failed_bet"]["wallet_message"] = "<b>Top up</b> first."
        return Response(json.dumps(refusal), 409, mimetype="application/json")

    world.wallet.accounts.balances[ada.id] = 20
    world.network.once("hands", with_message)
    game.get_by_role("combobox", name="Stake").select_option("0.30 GBP")
    press(game, "Bet")
    expect(game.get_by_role("alert")).to_contain_text("The site says: <b>Top up</b> first.")
    expect(game.get_by_role("link", name="Cashier")).to_have_attribute("href", f"{home}/cashier")


def test_a_shared_replay_link_keeps_the_hands_currency(uk, home, tab):
    game = frame(tab, home, BrandAccount(uk()), brand="uk")
    bet(game)
    press(game, CASH_OUT)
    shared = game.locator("#replay-link a").evaluate("(link) => link.href")
    game.evaluate("sessionStorage.clear()")
    tab.goto(shared)
    expect_checks(tab, *VERIFIED, "Not checked")
    expect(tab.locator("#identity")).to_contain_text("stake 0.15 GBP")


def test_a_hand_at_a_withdrawn_table_is_finished_and_no_other_is_offered(uk, home, tab):
    ada = BrandAccount(uk())
    ok(ada.bet())
    uk(tables=("tavern",))
    game = frame(tab, home, ada, brand="uk")
    press(game, CASH_OUT)
    expect(game.locator("#standing")).to_contain_text("This table takes no new bets.")
    expect(game.locator("#place-bet")).to_be_disabled()


def test_free_rounds_need_no_balance_and_say_what_is_left_and_what_they_won(uk, home, tab):
    world = uk()
    ada = BrandAccount(world)
    world.wallet.accounts.balances[ada.id] = 0
    game = frame(tab, home, ada, brand="uk")
    grant = {"table": "ruby", "stake": 15, "count": 2, "expires_at": "2027-01-01T00:00:00Z"}
    ok(world.operator.post(f"{ada.path}/free-rounds", reference="welcome", **grant))
    catch_up(game)
    note = game.locator("#free-note")
    for before in (
        "2 free rounds left, at 0.15 GBP.",
        "1 free round left, at 0.15 GBP. Won so far: 0.09 GBP.",
    ):
        expect(note).to_have_text(before)
        expect(game.locator("#place-bet")).to_be_disabled()
        game.get_by_label("Your client seed").fill(ada.seed_for(pays(9)))
        press(game, "Play a free round")
        press(game, "Cash out 0.09 net +0.09")
        expect(game.locator("#move")).to_contain_text(
            "Won 0.09 GBPCashed out: 0.09 from a free round."
        )
        expect_checks(game, *VERIFIED)
    expect(note).to_have_text("Your free rounds won 0.18 GBP in all.")
    expect(button(game, "Play a free round")).to_be_hidden()
    assert ada.balance == 18
