"""The table page, against a real `up`."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.pages.looks import button, expect_checks, fits_a_phone
from tests.e2e.pages.players import MARKUP, Player

VERIFIED = ["Passed"] * 3


@pytest.fixture
def player(stack, page):
    seated = Player(stack)
    page.goto(seated.link)
    expect(page.locator("#commitment")).to_have_text(seated.now["commitment"])
    return seated


def bet(page, client_seed=None):
    if client_seed:
        page.get_by_label("Your client seed").fill(client_seed)
    button(page, "Bet").click()
    expect(button(page, "Deal row 3")).to_be_visible()


def deal_through(page, last_row):
    for row in range(3, last_row + 1):
        button(page, f"Deal row {row}").click()


def test_a_visitor_plays_within_two_clicks_and_the_hand_is_verified(stack, page):
    page.goto(stack.url)
    button(page.get_by_role("form", name="Ruby"), "Sit down").click()
    bet(page)
    button(page, "Cash out").click()
    expect_checks(page, *VERIFIED)
    identity = r"Player\s*guest-\w+\s*Hand\s*1\s*Time\s*\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC"
    expect(page.locator("#account")).to_contain_text(re.compile(identity))
    assert fits_a_phone(page)

    page.get_by_role("link", name="Replay hand 1").click()
    expect_checks(page, *VERIFIED, "Passed")


def test_a_token_travels_in_headers_alone(stack, page):
    player, requested = Player(stack, table=None), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(player.link)
    tavern = page.get_by_role("form", name="Tavern")
    tavern.get_by_label("Buy-in").fill("250")
    button(tavern, "Sit down").click()
    expect(page.locator("#stack")).to_have_text("250 gold")
    button(page, "Leave table").click()
    expect(page.locator("#purse")).to_have_text("1,000")
    assert page.url == f"{stack.url}/"
    assert [url for url in requested if player.token in url or not url.startswith(stack.url)] == []
    assert page.context.cookies() == []


def test_a_payout_below_the_stake_is_shown_as_a_loss(page, player):
    bet(page, player.seed_for(lambda tower: tower.rows[0].payout == 9))
    expect(page.locator("#odds")).to_contain_text("Row 3 stands")
    button(page, "Cash out 9 net \N{MINUS SIGN}6").click()
    expect(page.locator("#move")).to_contain_text("Lost 6 gold")
    expect(page.locator("#move")).to_contain_text("9 back on a stake of 15")
    expect(page.locator("#stack")).to_have_text("294 gold")


@pytest.mark.parametrize(
    ("wanted", "last_row", "mark", "story"),
    [
        (lambda row: row.gate_at is not None, 3, ".swapped", "takes its place"),
        (lambda row: row.burned and not row.fell, 3, ".saviour", "The Hero saves the row"),
        (lambda row: row.multiplier == 3, 3, ".row.set", "Set: points count 3 times"),
        (lambda row: row.fell, 3, ".fallen .burned", "Misfortune"),
        (None, 8, ".tower.jackpot", "Jackpot"),
    ],
    ids=["gate", "hero", "set", "misfortune", "jackpot"],
)
def test_each_turn_of_fortune_is_drawn_and_told(page, player, wanted, last_row, mark, story):
    suits = (lambda t: wanted(t.rows[1])) if wanted else (lambda t: t.outcome == "jackpot")
    bet(page, player.seed_for(suits))
    deal_through(page, last_row)
    expect(page.locator("#story")).to_contain_text(story)
    expect(page.locator(f"#tower {mark}").first).to_be_visible()


def test_a_typed_seed_stays_text_and_serves_one_hand(page, player):
    for client_seed in (MARKUP, None, None):
        bet(page, client_seed)
        button(page, "Cash out").click()
        expect_checks(page, *VERIFIED)
    seeds = [h["fairness"]["client_seed"] for h in player.operator.items(f"{player.path}/hands")]
    assert (seeds[-1], len(set(seeds))) == (MARKUP, 3)

    button(page, "History").click()
    expect(page.locator("#history tbody tr")).to_have_count(3)
    page.get_by_role("link", name="Replay 1").click()
    expect(page.locator("#working")).to_contain_text(f"HMAC of {MARKUP}:1:")


def test_a_reload_resumes_the_hand(page, player):
    bet(page, player.lucky_seed())
    deal_through(page, 3)
    expect(button(page, "Deal row 4")).to_be_visible()
    tower = page.locator("#tower").aria_snapshot()
    page.reload()
    expect(button(page, "Deal row 4")).to_be_visible()
    assert page.locator("#tower").aria_snapshot() == tower
    button(page, "Cash out").click()
    expect_checks(page, *VERIFIED)


def test_a_bet_whose_answer_is_lost_is_placed_once(page, player):
    def lose_answer(route):
        route.fetch()
        route.abort()

    page.route("**/hands", lose_answer, times=1)
    bet(page)
    expect(page.locator("#trouble")).to_be_hidden()
    assert (player.now["hands_played"], player.now["stack"]) == (1, 285)


def test_a_move_made_elsewhere_is_caught_up_with(page, player):
    bet(page)
    player.post("/hands/1/cash-out", row=2)
    button(page, "Deal row 3").click()
    expect(page.locator("#move")).to_contain_text("Cashed out")
    expect_checks(page, *VERIFIED)


def test_the_second_click_of_a_double_click_deals_nothing(page, player):
    bet(page, player.lucky_seed())
    deal_through(page, 3)
    button(page, "Deal row 4").dispatch_event("click", {"detail": 2})
    button(page, "Cash out").click()
    expect_checks(page, *VERIFIED)
    assert player.operator.get(f"{player.path}/hands/1")["rows"][-1]["row"] == 3


def test_a_hand_can_be_played_by_keyboard_and_one_key_too_many_bets_nothing(page, player):
    page.get_by_label("Stake").press("Enter")
    expect(page.locator("#move")).to_be_focused()
    page.keyboard.press("Tab")
    expect(button(page, "Cash out")).to_be_focused()
    page.keyboard.press("Enter")
    expect_checks(page, *VERIFIED)
    expect(page.locator("#move")).to_be_focused()


def short_change(hand, _):
    hand["payout"] -= 1


def change_the_gate(hand, _):
    hand["gate"] = (hand["gate"] + 1) % 8


def pass_off_another_hand(hand, stack):
    hand |= Player(stack).play() | {"player": hand["player"]}


@pytest.mark.parametrize(
    ("forge", "check"),
    [(short_change, "Payout"), (change_the_gate, "Cards"), (pass_off_another_hand, "Commitment")],
)
def test_a_forged_answer_is_shown_as_failed(stack, page, player, forge, check):
    def lie(route):
        result = route.fetch().json()
        forge(result["hand"], stack)
        route.fulfill(json=result)

    page.route("**/cash-out", lie)
    bet(page)
    button(page, "Cash out").click()
    expect(page.locator(f"[data-check={check}] .check-status")).to_have_text("Failed")
    expect(page.get_by_role("alert")).to_contain_text("This hand failed its check")


def test_a_house_that_deals_on_after_a_cash_out_is_caught(page, player):
    def deal_instead(route):
        route.fulfill(json=player.post("/hands/1/deal", row=3))

    page.route("**/cash-out", deal_instead)
    bet(page, player.seed_for(lambda tower: tower.rows[1].fell))
    button(page, "Cash out").click()
    expect(page.locator("#checks")).to_contain_text("FailedThe hand ends at row 3, but you chose")


def test_a_commitment_that_this_tab_never_saw_is_not_vouched_for(page, player):
    player.play()
    page.reload()
    expect_checks(page, "Not checked", "Passed", "Passed")


def test_without_the_browsers_cryptography_nothing_is_called_verified(page, player):
    page.evaluate("delete Crypto.prototype.subtle")
    bet(page)
    button(page, "Cash out").click()
    expect_checks(page, "Not checked")


def test_amounts_are_shown_and_typed_in_the_stores_currency(stack, page):
    def in_euros(route):
        route.fulfill(json=route.fetch().json() | {"currency": "EUR", "decimals": 2})

    player = Player(stack)
    page.route("**/v1/house*", in_euros)
    page.goto(player.link)
    page.get_by_label("Stake").fill("1.35")
    bet(page)
    expect(page.locator("#stack")).to_have_text("1.65 EUR")
    assert player.now["hand"]["stake"] == 135


def test_players_can_limit_and_exclude_themselves(page, player):
    button(page, "Limits").click()
    page.get_by_label("At most").fill("10")
    button(page, "Set limit").click()
    expect(page.locator("#limits-list")).to_contain_text("Loss in a day10")
    page.keyboard.press("Escape")
    button(page, "Bet").click()
    expect(page.get_by_role("alert")).to_contain_text("limit")

    button(page, "Limits").click()
    page.get_by_label("I understand").check()
    button(page, "Exclude me").click()
    expect(page.locator("#standing")).to_contain_text("Self-excluded until")
    expect(page.locator("#place-bet")).to_be_disabled()
    assert (player.now["hands_played"], player.now["excluded_until"] is None) == (0, False)


def test_a_dead_token_says_so(stack, page):
    page.goto(f"{stack.url}/#token=no-longer-good")
    expect(page.get_by_role("alert")).to_have_text("Your session has ended.")
    expect(page.get_by_role("heading", name="Choose a table")).to_be_visible()
