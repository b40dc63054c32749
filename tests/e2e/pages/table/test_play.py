"""Playing at the table page."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.pages.hand_files import retire_seed_key
from tests.e2e.pages.looks import MARKUP, barriers, button, expect_checks, fits_a_phone
from tests.e2e.pages.table.visits import (
    CASH_OUT,
    VERIFIED,
    bet,
    catch_up,
    deal_through,
    falls_at_once,
    lose_a_hand,
    pays,
    press,
    sit_down,
    visit,
)
from tests.world import ok

TURNS_OF_FORTUNE = [
    (lambda tower: tower.rows[1].gate_at is not None, 3, ".swapped", "takes its place"),
    (lambda t: t.rows[1].burned and not t.rows[1].fell, 3, ".saviour", "The Hero saves the row"),
    (lambda tower: tower.rows[1].multiplier == 3, 3, ".row.set", "Set: points count 3 times"),
    (falls_at_once, 3, ".fallen .burned", "Misfortune"),
    (lambda tower: tower.outcome == "jackpot", 8, ".tower.jackpot", "Jackpot"),
]


def test_a_visitor_to_a_real_demo_plays_within_two_clicks_and_the_hand_is_verified(stack, tab):
    tab.goto(stack.url)
    button(tab.get_by_role("form", name="Ruby"), "Sit down").click()
    button(tab, "Bet").click()
    button(tab, CASH_OUT).click()
    expect_checks(tab, *VERIFIED)
    identity = r"Player\s*guest-\w+\s*Hand\s*1\s*Time\s*\d\d/\d\d/\d{4}, \d\d:\d\d:\d\d GMT\+9"
    expect(tab.locator("#account")).to_contain_text(re.compile(identity))
    assert fits_a_phone(tab)

    tab.get_by_role("link", name="Replay hand 1").click()
    expect_checks(tab, *VERIFIED, "Passed")


def test_the_return_is_shown_for_the_stake_that_is_typed(open_casino, tab):
    world = open_casino(currency="EUR", decimals=2)
    ok(world.ops.post("/v1/tables/ruby/limits", min_stake=10, reason="smaller"))
    visit(tab, world.open())
    expect(tab.get_by_role("form", name="Ruby")).to_contain_text("of 0.10 EUR: 92.6% to 99.5%")
    sit_down(tab)
    for stake, shown in [("0.20", "95.9% to 99.5%"), ("0.30", "about 99.4%")]:
        tab.get_by_label("Stake:").fill(stake)
        expect(tab.locator("#stake-return")).to_contain_text(f"at this stake: {shown}.")


def test_a_token_travels_in_headers_alone(world, tab):
    ada = visit(tab, world.open(gold=1000))
    tab.get_by_role("form", name="Tavern").get_by_label("Buy-in").fill("250")
    sit_down(tab, "Tavern")
    expect(tab.locator("#stack")).to_have_text("250 gold")
    press(tab, "Leave table")
    expect(tab.locator("#purse")).to_have_text("1,000")
    assert tab.evaluate("location.href") == f"{world.url}/"
    assert [url for url in world.network.seen if ada.token in url] == []
    requested = tab.evaluate("performance.getEntriesByType('resource').map((each) => each.name)")
    assert {url.startswith(world.url) for url in requested} == {True}
    assert tab.context.cookies() == []


def test_a_payout_below_the_stake_is_shown_as_a_loss(tab, ada):
    bet(tab, ada.seed_for(pays(9)))
    expect(tab.locator("#odds")).to_contain_text("Row 3 stands")
    press(tab, "Cash out 9 net \N{MINUS SIGN}6")
    expect(tab.locator("#move")).to_contain_text("Lost 6 gold")
    expect(tab.locator("#move")).to_contain_text("9 back on a stake of 15")
    expect(tab.locator("#stack")).to_have_text("294 gold")


def test_each_turn_of_fortune_is_drawn_and_told_and_a_jackpot_is_paid_and_verified(tab, ada):
    for wanted, last_row, mark, story in TURNS_OF_FORTUNE:
        if ada.now["hand"]:
            press(tab, CASH_OUT)
        expect(tab.locator("#place-bet")).to_be_enabled()
        bet(tab, ada.seed_for(wanted))
        deal_through(tab, last_row)
        expect(tab.locator("#story")).to_contain_text(story)
        expect(tab.locator(f"#tower {mark}").first).to_be_visible()
    payout = ok(ada.get("/hands/5"))["payout"]
    expect(tab.locator("#move")).to_contain_text(
        f"Won {payout - 15:,} goldJackpot: {payout:,} back"
    )
    expect_checks(tab, *VERIFIED)


@pytest.mark.parametrize(("lost", "checks"), [(False, VERIFIED), (True, ["Not checked"])])
def test_a_void_hand_returns_the_stake_and_accuses_nobody(world, tab, ada, lost, checks):
    bet(tab, ada.seed_for(pays(9)))
    retire_seed_key(world, lost)
    press(tab, "Deal row 3")
    expect(tab.locator("#move")).to_contain_text("Stake returnedVoid: 15 back on a stake of 15.")
    expect_checks(tab, *checks)
    bet(tab)


def test_a_typed_seed_stays_text_and_serves_one_hand(tab, ada):
    for client_seed in (MARKUP, None, None):
        bet(tab, client_seed)
        press(tab, CASH_OUT)
        expect_checks(tab, *VERIFIED)
        expect(tab.locator("#audit")).to_be_visible()
    seeds = [hand["fairness"]["client_seed"] for hand in ok(ada.get("/hands"))["items"]]
    assert (seeds[-1], len(set(seeds))) == (MARKUP, 3)

    press(tab, "History")
    expect(tab.locator("#history tbody tr")).to_have_count(3)
    tab.get_by_role("link", name="Replay 1").click()
    expect(tab.locator("#working")).to_contain_text(f"HMAC of {MARKUP}:1:")


def test_a_reload_resumes_the_hand_and_a_double_click_deals_one_row(tab, ada):
    bet(tab, ada.lucky_seed())
    deal_through(tab, 3)
    expect(button(tab, "Deal row 4")).to_be_visible()
    tower = tab.locator("#tower").aria_snapshot()
    tab.reload()
    expect(button(tab, "Deal row 4")).to_be_visible()
    assert tab.locator("#tower").aria_snapshot() == tower
    button(tab, "Deal row 4").dispatch_event("click", {"detail": 2})
    press(tab, CASH_OUT)
    expect_checks(tab, *VERIFIED)
    assert ok(ada.get("/hands/1"))["rows"][-1]["row"] == 3


def test_a_bet_whose_answer_is_lost_is_placed_once(world, tab, ada):
    world.network.lose_answer("hands")
    bet(tab)
    expect(tab.locator("#trouble")).to_be_hidden()
    assert (ada.now["hands_played"], ada.now["stack"]) == (1, 285)


def test_a_move_made_elsewhere_is_caught_up_with(tab, ada):
    bet(tab)
    ok(ada.cash_out())
    press(tab, "Deal row 3")
    expect(tab.locator("#move")).to_contain_text("Cashed out")
    expect(tab.get_by_role("alert")).to_contain_text("That hand had already ended.")
    expect_checks(tab, *VERIFIED)


def test_an_old_result_does_not_come_back_after_sitting_down_again(tab, ada):
    lose_a_hand(tab, ada)
    press(tab, "Leave table")
    sit_down(tab)
    expect(tab.locator("#move")).to_have_text("Your stake")
    for stack, refresh in enumerate([lambda: catch_up(tab), tab.reload], 301):
        ok(ada.post("/buy-ins", table="ruby", amount=1))
        refresh()
        expect(tab.locator("#stack")).to_have_text(f"{stack} gold")
        expect(tab.locator("#move")).to_have_text("Your stake")


def test_a_whole_visit_needs_only_the_keyboard_and_meets_no_barrier(open_casino, tab):
    def tab_to(control):
        for _ in range(20):
            if control.evaluate("(control) => control === document.activeElement"):
                return tab.keyboard.press("Enter")
            tab.keyboard.press("Tab")
        pytest.fail(f"Tab does not lead to {control}")

    tab.goto(open_casino(demo=True).url)
    expect(tab.locator("#lobby")).to_be_visible()
    assert barriers(tab) == {}
    tab_to(button(tab.get_by_role("form", name="Ruby"), "Sit down"))
    expect(tab.locator("#move")).to_be_focused()
    tab_to(tab.get_by_label("Stake:"))
    expect(button(tab, CASH_OUT)).to_be_visible()
    expect(tab.locator("#move")).to_be_focused()
    assert barriers(tab) == {}
    tab.keyboard.press("Tab")
    expect(button(tab, CASH_OUT)).to_be_focused()
    tab.keyboard.press("Enter")
    expect_checks(tab, *VERIFIED)
    expect(tab.locator("#move")).to_be_focused()  # so one key too many bets nothing
    assert barriers(tab) == {}

    tab.keyboard.press("Shift+Tab")
    expect(button(tab, "Leave table")).to_be_focused()
    for name, text in [("Limits", "no limits"), ("History", "Replay 1"), ("Rules", "Jackpot")]:
        tab.keyboard.press("Shift+Tab")
        tab.keyboard.press("Enter")
        expect(tab.get_by_role("dialog")).to_contain_text(text)
        assert barriers(tab) == {}
        tab.keyboard.press("Escape")
        expect(button(tab, name)).to_be_focused()
    tab_to(button(tab, "Leave table"))
    expect(tab.get_by_role("heading", name="Choose a table")).to_be_focused()


def test_a_guest_keeps_the_account_in_a_second_tab_and_past_its_token(open_casino, tab, clock):
    demo, second = open_casino(demo=True), tab.context.new_page()
    for page in (second, tab):
        page.goto(demo.url)
        expect(page.locator("#guest-note")).to_be_visible()
    tab.bring_to_front()
    sit_down(tab)
    expect(tab.locator("#stack")).to_have_text("300 gold")
    guest = tab.locator("#player-id").text_content()
    second.bring_to_front()
    sit_down(second)
    expect(second.locator("#account")).to_contain_text(re.compile(f"{guest}.*300 gold", re.S))

    ok(demo.operator.post(f"/v1/players/{guest}/self-exclusion", days=30))
    clock.advance(days=2)
    press(second, "Leave table")
    expect(second.locator("#purse")).to_have_text("5,000")
    clock.advance(days=2)
    tab.reload()
    expect(tab.locator("#player-id")).to_have_text(guest)
    expect(tab.locator("#standing")).to_contain_text("You are self-excluded until 3 April 2026")


@pytest.mark.parametrize(
    ("decimals", "stake", "limit", "said"),
    [
        (0, "30", "100.000", "100,000 EUR"),
        (2, "0,3", "1.000,00", "1,000.00 EUR"),
        (3, "0,03", "100", "100.000 EUR"),
        (8, ".0000003", "0,001", "0.00100000 EUR"),
    ],
)
def test_an_amount_is_said_back_and_sent_as_it_was_said(
    open_casino, tab, decimals, stake, limit, said
):
    ada = visit(tab, open_casino(currency="EUR", decimals=decimals).seat())
    tab.get_by_label("Stake:").fill(stake)
    tab.get_by_label("Stake:").press("ArrowUp")
    bet(tab)
    press(tab, "Limits")
    tab.get_by_label("At most").press_sequentially("1.00.0")
    press(tab, "Set limit")
    expect(tab.locator("#limits-message")).to_contain_text("Enter a limit")
    expect(tab.locator("#set-limit")).to_contain_text("is not an amount")
    tab.get_by_label("At most").fill("")
    tab.get_by_label("At most").press_sequentially(limit)
    expect(tab.locator("#set-limit")).to_contain_text(f"That is {said}.")
    press(tab, "Set limit")
    expect(tab.locator("#limits-message")).to_have_text(f"Saved: {said} a day.")
    assert (ada.now["hand"]["stake"], ada.now["limits"][0]["amount"]) == (45, 100_000)


def test_a_guest_whose_token_has_expired_still_opens_a_replay(open_casino, tab, clock):
    demo = open_casino(demo=True)
    tab.goto(demo.url)
    sit_down(tab)
    bet(tab)
    press(tab, CASH_OUT)
    expect_checks(tab, *VERIFIED)
    guest = tab.locator("#player-id").text_content()
    tab.goto("about:blank")
    demo.casino.checkpoints.sign()
    clock.advance(days=2)
    tab.goto(f"{demo.url}/replay#player={guest}")
    expect_checks(tab, *VERIFIED, "Passed")
