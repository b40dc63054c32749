"""Whatever stops a player is said in their words, money and time, for as long as it holds."""

import re

import pytest
from playwright.sync_api import expect

from service.refusals import Unavailable
from tests.e2e.pages.looks import button
from tests.e2e.pages.table.visits import (
    bet,
    catch_up,
    deal_through,
    falls_at_once,
    lose_a_hand,
    press,
    sit_down,
    visit,
)
from tests.e2e.test_docs import refusals
from tests.world import ok

# Every other refusal needs `refusal.CODE` in the catalogues. An Unavailable is tried again.
STAFF_MODULES = ("house.guards", "reports", "statements", "table_file", "witness", "feed")
REPLAY_MODULES = ("game.replay", "log.notes", "proofs", "traces")
NOT_SENT_BY_THE_TABLE = {
    "balance_remains",
    "brand_not_found",
    "break_not_found",
    "currency_not_found",
    "grant_not_found",
    "invalid_currency",
    "invalid_file",
    "invalid_player_id",
    "link_not_found",
    "reality_check_due",  # it opens a dialog
    "too_many_grants",
    "wrong_brand",
    "wrong_currency",
    "idempotency_key_reused",
    "not_found",
    "too_large",
    "unreadable",
    "unsupported_media_type",
    "deliveries_held",
    "not_owed",
    "not_suspended",
    "odds_not_shown",
    "player_exists",
    "reference_reused",
    "withdrawals_held",
}


def codes_that_a_player_can_meet():
    return {
        refusal.code
        for refusal in refusals()
        if refusal.__module__.startswith("service.")
        and not issubclass(refusal, Unavailable)
        and not any(name in refusal.__module__ for name in STAFF_MODULES + REPLAY_MODULES)
    } - NOT_SENT_BY_THE_TABLE


def test_each_refusal_that_a_player_can_meet_has_a_sentence(world, tab, ada):
    ok(ada.post("/limits", kind="loss", period="day", amount=30))
    codes = sorted(codes_that_a_player_can_meet())
    [table, *_] = ok(world.anyone.get("/v1/tables"))["items"]
    state = {
        "house": ok(world.anyone.get("/v1/house")),
        "player": ada.now | {"max_stake": 30},
        "table": table,
    }
    sentences = tab.evaluate(
        """async ([codes, state]) => {
            const { sentenceFor } = await import("/assets/js/table/refusals.js");
            const { Money } = await import("/assets/js/ui/format.js");
            const money = new Money(state.house);
            return codes.map((code) => sentenceFor(code, { ...state, money }));
        }""",
        [codes, state],
    )
    assert {"limit_reached", "table_not_found", "wallet_refused"} <= set(codes)
    for code, sentence in zip(codes, sentences, strict=True):
        assert sentence, f"{code} has no sentence for players"
        assert not re.search(r"undefined|null|NaN|Invalid Date|_", sentence), code


def test_a_loss_limit_says_until_when_and_ends_at_midnight(tab, ada, clock):
    ok(ada.post("/limits", kind="loss", period="day", amount=23))
    lose_a_hand(tab, ada)
    notice = (
        "Your loss limit of 23 gold a day leaves 8 gold. That is less than the smallest stake of"
        " 15 gold. You can bet again on 5 March 2026 at 09:00 GMT+9."
    )
    expect(tab.locator("#standing")).to_have_text(notice)
    clock.advance(hours=12, milliseconds=-1)
    tab.reload()
    expect(tab.locator("#standing")).to_have_text(notice)
    expect(button(tab, "Bet")).to_be_disabled()

    clock.advance(milliseconds=1)
    catch_up(tab)
    expect(tab.locator("#standing")).to_be_hidden()
    tab.get_by_label("Stake:").fill("30")
    press(tab, "Bet")
    expect(tab.get_by_role("alert")).to_contain_text("23 gold. It resets on 6 March 2026 at 09:00")
    tab.get_by_label("Stake:").fill("15")
    bet(tab)


def test_the_wait_is_for_the_limit_that_holds_longest_or_for_its_change(tab, ada):
    ada.play(client_seed=ada.seed_for(falls_at_once))
    for period, amount, until in [
        ("day", 20, "5 March 2026 at 09:00"),
        ("month", 20, "1 April 2026 at 09:00"),
        ("month", 30, "5 March 2026 at 21:00"),
    ]:
        ok(ada.post("/limits", kind="loss", period=period, amount=amount))
        catch_up(tab)
        expect(tab.locator("#standing")).to_contain_text(f"You can bet again on {until}")


def test_players_can_limit_and_exclude_themselves(tab, ada):
    press(tab, "Limits")
    tab.get_by_label("At most").fill("10")
    press(tab, "Set limit")
    expect(tab.locator("#limits-list")).to_contain_text("Loss in a day10")
    tab.keyboard.press("Escape")
    expect(tab.locator("#standing")).to_contain_text("You cannot bet while it stands.")
    expect(tab.locator("#place-bet")).to_be_disabled()

    press(tab, "Limits")
    tab.get_by_label("I understand").check()
    press(tab, "Exclude me")
    for notice in ("#limits-message", "#standing"):
        expect(tab.locator(notice)).to_contain_text(
            "self-excluded until 5 March 2026 at 21:00 GMT+9"
        )
    tab.keyboard.press("Escape")
    expect(button(tab, "Top up")).to_be_disabled()
    press(tab, "Leave table")
    expect(button(tab, "Sit down").first).to_be_disabled()
    assert (ada.now["hands_played"], ada.now["excluded_until"] is None) == (0, False)

    press(tab, "Limits")
    tab.get_by_label("I understand").check()
    tab.locator("[name=days]").select_option(label="ever: it cannot be undone")
    press(tab, "Exclude me")
    expect(button(tab.get_by_role("alertdialog"), "Go back")).to_be_focused()
    tab.keyboard.press("Enter")
    assert not ada.now["excluded_permanently"]
    press(tab, "Exclude me")
    press(tab, "Yes, exclude me for ever")
    expect(tab.locator("#standing")).to_contain_text("You are permanently excluded")
    expect(button(tab, "Exclude me")).to_be_hidden()
    assert ada.now["excluded_permanently"]


def test_amounts_are_in_the_stores_currency_and_what_cannot_succeed_is_disabled(open_casino, tab):
    world = open_casino(currency="EUR", decimals=2)
    ada, alert = visit(tab, world.seat(stack=2000, gold=2050)), tab.get_by_role("alert")
    expect(button(tab, "Top up")).to_be_disabled()
    expect(tab.locator("#top-up-note")).to_contain_text("takes top-ups to 20.00 EUR")
    tab.get_by_label("Stake:").fill("0.2")
    press(tab, "Bet")
    expect(alert).to_have_text("Choose a stake in steps of 0.15 EUR, up to 15.00 EUR.")
    press(tab, "Close")
    expect(alert).to_have_count(0)

    tab.get_by_label("Stake:").fill("15")
    bet(tab, ada.seed_for(falls_at_once))
    expect(tab.locator("#stack")).to_have_text("5.00 EUR")
    assert ada.now["hand"]["stake"] == 1500
    deal_through(tab, 3)
    press(tab, "Bet")
    expect(alert).to_have_text(
        "Your stack of 5.00 EUR does not cover that stake. Bet 4.95 EUR or less."
    )
    tab.get_by_label("Stake:").fill("4.95")
    lose_a_hand(tab, ada)
    expect(tab.locator("#standing")).to_contain_text("0.05 EUR is less than the smallest stake")
    expect(button(tab, "Bet")).to_be_disabled()
    tab.get_by_label("Add to your stack").fill("0.51")
    press(tab, "Top up")
    expect(alert).to_have_text("Enter an amount from 0.01 to 0.50 EUR.")

    press(tab, "Leave table")
    ruby = tab.get_by_role("form", name="Ruby")
    expect(ruby).to_contain_text("Your purse holds 0.55 EUR, too little for this table.")
    expect(button(ruby, "Sit down")).to_be_disabled()


def test_a_pause_is_told_once_and_ends_by_itself_when_the_table_resumes(world, page):
    page.clock.install()
    visit(page, world.seat())
    ok(world.ops.post("/v1/tables/ruby/pause", reason="check"))
    press(page, "Bet")
    expect(page.locator(".notice:visible")).to_have_text([re.compile("^Ruby is paused for now")])
    ok(world.ops.post("/v1/tables/ruby/resume", reason="checked"))
    page.clock.fast_forward(5000)
    expect(page.locator(".notice:visible")).to_have_count(0)
    bet(page)


def test_a_stale_bet_and_an_unprintable_seed_get_a_next_step(tab, ada):
    tab.get_by_label("Your client seed").fill("no\N{ZERO WIDTH SPACE}good")
    press(tab, "Bet")
    expect(tab.get_by_role("alert")).to_contain_text("Give a client seed of 1 to 64")
    tab.get_by_label("Your client seed").fill("good")
    ada.play()
    press(tab, "Bet")
    expect(tab.get_by_role("alert")).to_contain_text("so it was not placed. Bet again.")
    bet(tab)


def test_a_move_that_was_given_up_no_longer_says_that_it_is_being_tried(world, page):
    page.clock.install()
    ada, alert = visit(page, world.seat()), page.get_by_role("alert")
    world.network.down = True
    press(page, "Bet")
    expect(alert).to_have_text("The game cannot be reached. Trying again…")
    page.clock.fast_forward(31_000)
    expect(alert).to_contain_text("The game cannot be reached. Your move will not be sent again.")
    world.network.down = False
    expect(alert).to_contain_text("No answer came in time.")
    assert ada.now["hands_played"] == 0


def test_a_dead_token_says_so_and_a_demo_still_has_its_guests(open_casino, tab):
    tab.goto(f"{open_casino(demo=True).url}/#token=no-longer-good")
    expect(tab.get_by_role("alert")).to_contain_text("Your session has ended.")
    expect(tab.get_by_role("heading", name="Choose a table")).to_be_visible()
    sit_down(tab)
    expect(button(tab, "Bet")).to_be_visible()
    expect(tab.get_by_role("alert")).to_have_count(0)


def test_a_refill_is_offered_to_the_poor_and_meets_their_deposit_limit(open_casino, tab, clock):
    ada = open_casino(demo=True, token_seconds=10**6).open(gold=50)
    ok(ada.post("/limits", kind="deposit", period="week", amount=5000 - 1))
    visit(tab, ada)
    press(tab, "Refill play gold")
    expect(tab.get_by_role("alert")).to_contain_text(
        "leaves 4,949 gold. That is too little for a refill. It resets on 9 March 2026 at 09:00"
    )
    clock.advance(days=5)
    press(tab, "Refill play gold")
    expect(tab.locator("#purse")).to_have_text("5,000")
    expect(button(tab, "Refill play gold")).to_be_hidden()


@pytest.mark.parametrize(("demo", "step"), [(False, "Make a deposit"), (True, "Refill it")])
def test_a_short_stack_is_told_a_step_that_it_can_take(open_casino, tab, demo, step):
    ada = visit(tab, open_casino(demo=demo).seat(stack=100, gold=100))
    tab.get_by_label("Stake:").fill("20")
    press(tab, "Bet")
    expect(tab.get_by_role("alert")).to_contain_text("in steps of 15 gold, up to 90 gold.")
    ada.play(90, client_seed=ada.seed_for(falls_at_once))
    catch_up(tab)
    expect(tab.locator("#standing")).to_contain_text(f"Your purse is empty too. {step}")
