"""The table as an operator launches it: framed by another site, with money in their wallet."""

import json
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from service.play.idle_hands import cash_out_idle_hands
from tests.e2e.pages.looks import barriers, button, expect_checks
from tests.e2e.pages.serving import served
from tests.e2e.pages.table.lobby import BLOCK_STORAGE, frame, heard, launch
from tests.e2e.pages.table.visits import (
    CASH_OUT,
    PHONE,
    VERIFIED,
    bet,
    catch_up,
    expect_in_view,
    pays,
    press,
    sit_down,
)
from tests.faulty_wallet.server import WalletFault
from tests.seamless import SeamlessAccount
from tests.stack import eventually
from tests.world import Api, ok


@pytest.fixture
def world(framed_world):
    return framed_world


def test_a_seamless_player_plays_in_a_frame_on_a_phone_with_storage_blocked(world, home, open_page):
    phone, ada = open_page(viewport=PHONE), SeamlessAccount(world)
    phone.context.add_init_script(BLOCK_STORAGE)
    game = frame(phone, home, ada, lobby_url=f"{home}/games")
    expect(game.locator(".balances")).to_have_text(
        re.compile(r"^Balance\s*100.00 EUR\s*Net\s*0.00\s*Played\s*0:00:\d\d$"), use_inner_text=True
    )
    assert not re.search("(?i)buy-in|top up|guest|purse|stack", game.locator("body").inner_text())
    expect(game.locator("a[href*=ops]")).to_have_count(0)

    bet(game, ada.seed_for(pays(9)))
    game.evaluate("location.reload()")
    eventually(lambda: len(heard(phone)) == 7)
    press(game, CASH_OUT)
    expect_checks(game, *VERIFIED)
    expect(game.locator("#net")).to_have_text("\N{MINUS SIGN}0.06")
    world.casino.checkpoints.sign()
    with phone.context.expect_page() as opened:
        game.get_by_role("link", name="Replay hand 1").click()
    expect_checks(opened.value, *VERIFIED, "Passed")
    expect(opened.value.locator("#unlock")).to_be_hidden()
    opened.value.close()
    phone.bring_to_front()
    game.locator("#view").evaluate("(view) => view.scrollTo(0, 0)")
    expect_in_view(game, "#account", "#to-lobby", "#tower .tower", "#bet")

    world.wallet.accounts.balances[ada.id] += 500
    catch_up(game)
    expect(game.locator("#balance")).to_have_text("104.94 EUR")
    ready = ("ready", {"currency": "EUR", "decimals": 2})
    hand = {"hand": 1, "table": "ruby", "stake": 15}
    under_way = [("hand.started", hand), ("balance.changed", {"balance": 9985})]
    eventually(lambda: len(heard(phone)) >= 10)
    assert heard(phone) == [
        *[ready, ("balance.changed", {"balance": 10_000}), *under_way],
        *[ready, *under_way],  # after the reload
        ("hand.ended", hand | {"outcome": "cashed_out", "payout": 9}),
        ("balance.changed", {"balance": 9994}),
        ("balance.changed", {"balance": 10_494}),
    ]
    game.get_by_role("link", name="Back to the lobby").click()
    expect(phone.get_by_role("heading", name="Home")).to_be_visible()


def test_the_reality_check_stops_play_between_hands_by_the_servers_time(world, page, clock):
    ada, check = SeamlessAccount(world), page.get_by_role("alertdialog")
    url = launch(ada, reality_check_minutes=30)
    clock.advance(minutes=20)
    page.clock.install()
    page.goto(url)
    expect(page.locator("#played")).to_contain_text("0:20:")
    bet(page, ada.seed_for(pays(9)))
    page.clock.fast_forward("11:00")
    clock.advance(minutes=11)
    expect(page.locator("#played")).to_contain_text("0:31:")
    press(page, CASH_OUT)
    expect(check).to_contain_text(
        "playing for 31 minutes. In this session, you have lost 0.06 EUR."
    )
    expect(check.get_by_role("heading")).to_be_focused()
    assert barriers(page) == {}

    page.reload()
    press(check, "Keep playing")
    expect(page.locator("#move")).to_be_focused()
    page.reload()
    expect(page.locator("#move")).to_contain_text("Lost 0.06 EUR")
    page.clock.fast_forward("29:00")
    expect(page.locator("#played")).to_contain_text("1:00:")
    expect(check).to_be_hidden()
    page.clock.fast_forward("01:00")
    press(check, "Stop playing")
    expect(page.get_by_role("alert")).to_contain_text("You have left the game.")
    expect(page.get_by_role("button")).to_have_count(0)


def test_each_of_the_wallets_refusals_is_told_and_a_late_payout_is_awaited(world, home, tab):
    ada = SeamlessAccount(world)
    game = frame(tab, home, ada, table=None)
    sit_down(game)
    balances, notices = world.wallet.accounts.balances, game.locator(".notice:visible")
    balances[ada.id] = 20
    game.get_by_label("Stake:").fill("0.30")
    game.get_by_label("Your client seed").fill("mine")
    press(game, "Bet")
    expect(game.get_by_role("alert")).to_contain_text(
        re.compile("Lower it.*replaced the one you typed")
    )
    balances[ada.id] = 10
    game.get_by_label("Stake:").fill("0.15")
    press(game, "Bet")
    expect(notices).to_have_text(
        "Your balance is less than the smallest stake of 0.15 EUR. Make a deposit to go on."
    )
    expect(game.locator("#balance")).to_have_text("0.10 EUR")
    expect(game.locator("#place-bet")).to_be_disabled()

    balances[ada.id] = 1000
    catch_up(game)
    world.wallet.fail(WalletFault.BAD_GATEWAY, "debit", "rollback")
    press(game, "Bet")
    expect(notices).to_contain_text(["If 0.15 EUR was taken, it is being returned", "not answer"])
    expect(game.locator("#place-bet")).to_be_disabled()

    def recover():
        world.wallet.heal()
        world.casino.settlement.try_once(ada.state)
        catch_up(game)
        expect(notices).to_have_count(0)

    recover()
    bet(game, ada.seed_for(pays(9)))
    world.wallet.fail(WalletFault.DOWN)
    press(game, CASH_OUT)
    expect(notices).to_contain_text("Your payout of 0.09 EUR is safe, and on its way.")
    expect_checks(game, *VERIFIED)
    expect(game.locator("#balance")).to_have_text("unknown")
    recover()
    expect(game.locator("#balance")).to_have_text("9.94 EUR")

    press(game, "Tables")
    sit_down(game, "Tavern")
    expect(game.locator("#move")).to_have_text("Your stake")
    bet(game)
    assert ada.now["hand"]["table"] == "tavern"

    ok(world.operator.open("DELETE", f"{ada.path}/tokens"))
    catch_up(game)
    expect(notices).to_contain_text("Your open hand is kept")
    assert eventually(lambda: heard(tab)[-1] == ("session.ended", {"reason": "expired"}))


def test_a_balance_that_the_wallet_does_not_give_is_neither_shown_nor_sent(world, home, tab):
    ada = SeamlessAccount(world)
    ok(ada.post("/wallet/balance"))
    world.wallet.accounts.balances[ada.id] = 500
    world.wallet.fail(WalletFault.BAD_GATEWAY, "balance")
    game = frame(tab, home, ada)
    expect(game.locator("#balance")).to_have_text("unknown")
    world.wallet.heal()
    catch_up(game)
    expect(game.locator("#balance")).to_have_text("5.00 EUR")
    assert eventually(lambda: heard(tab)[1:]) == [("balance.changed", {"balance": 500})]
    world.wallet.fail(WalletFault.BAD_GATEWAY, "balance")
    catch_up(game)
    expect(game.locator("#balance")).to_have_text("unknown")


def test_a_launched_purse_is_offered_its_table_and_gets_its_stack_back(world, home, tab):
    ada = world.open()
    game = frame(tab, home, ada, table="tavern", lobby_url=home)
    expect(game.get_by_role("form")).to_have_count(1)
    sit_down(game, "Tavern")
    expect(game.locator("#stack")).to_have_text("3.00 EUR")
    assert heard(tab)[1:] == [("balance.changed", {"balance": 5000})]
    game.get_by_role("link", name="Back to the lobby").click()
    expect(tab.get_by_role("heading", name="Home")).to_be_visible()
    assert (ada.now["table"], ada.now["purse"]) == (None, 5000)


def test_a_frame_has_no_guests_and_tells_only_an_allowed_origin(open_casino, home, tab):
    """The policy alone would keep this site from framing the table, so here a proxy drops it."""

    def without_policy(environ, start_response):
        def start(status, headers):
            return start_response(status, [h for h in headers if "Policy" not in h[0]])

        return demo.app(environ, start)

    demo = open_casino(demo=True, frame_origins=("https://elsewhere.example",))
    with served(without_policy) as url:
        tab.goto(f"{home}/play?{urlencode({'game': f'{url}/#token=dead'})}")
        game = tab.frames[1]
        expect(game.get_by_role("alert")).to_contain_text("Your session has ended.")
        expect(button(game, "Sit down")).to_have_count(0)
        game.evaluate("parent.postMessage('last', '*')")
        assert eventually(lambda: tab.evaluate("heard")) == ["last"]


def test_back_to_the_lobby_logs_out_and_the_next_launch_shows_the_hand_left_behind(
    world, home, tab, clock
):
    ada = SeamlessAccount(world)
    game = frame(tab, home, ada, lobby_url=home)
    bet(game, ada.seed_for(pays(9)))
    token = json.loads(game.evaluate("sessionStorage['fortunes-tower.token']"))
    game.get_by_role("link", name="Back to the lobby").click()
    expect(tab.get_by_role("heading", name="Home")).to_be_visible()
    assert Api(world.app, token).get(ada.path).status_code == 401

    clock.advance(days=2)
    cash_out_idle_hands(world.casino.log, world.casino.players, clock())
    world.casino.settlement.try_once(ada.state)
    game = frame(tab, home, ada, table="tavern")
    expect(game.locator("#missed")).to_have_text(
        "Hand 1 ended while you were away, and paid 0.09 EUR."
    )
    game = frame(tab, home, ada)
    expect(game.locator("#move")).to_contain_text("Cashed out while you were away: 0.09 back")
    expect(game.locator("#missed")).to_be_hidden()
    bet(game)


def test_an_ended_session_is_still_ended_after_a_reload(world, home, tab):
    ada = SeamlessAccount(world)
    game = frame(tab, home, ada, lobby_url=home)
    bet(game)
    ok(world.operator.open("DELETE", f"{ada.path}/tokens"))
    catch_up(game)
    expect(game.get_by_role("alert")).to_contain_text("Your open hand is kept")
    game.evaluate("location.reload()")
    expect(game.get_by_role("alert")).to_contain_text("If a hand was open, it is kept for you.")
    expect(game.locator("#lobby")).to_be_hidden()
    expect(game.locator("#to-lobby")).to_be_visible()

    game = frame(tab, home, ada, table="tavern")
    expect(button(game, CASH_OUT)).to_be_visible()
