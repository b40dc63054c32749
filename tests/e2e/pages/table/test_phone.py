"""The table on a small screen."""

import pytest
from playwright.sync_api import expect

from tests.e2e.pages.looks import button
from tests.e2e.pages.table.lobby import frame
from tests.e2e.pages.table.visits import PHONE, bet, catch_up, deal_through, expect_in_view, press
from tests.seamless import SeamlessAccount
from tests.world import ok

SCREENS = [(390, 720), (320, 568), (844, 390)]


# Phones of 375 by 553, 320 by 568 and 667 by 331, less a lobby's header.
FRAMES = [(375, 553 - 70), (320, 568 - 70), (667, 331 - 45)]


def scroll_down(page):
    page.locator("#client-seed").scroll_into_view_if_needed()
    assert page.locator("#view").evaluate("(view) => view.scrollTop") > 0


def centre(control):
    box = control.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_whole_hand_is_played_without_scrolling(tab, ada):
    def on_every_screen(*controls):
        for width, height in SCREENS:
            tab.set_viewport_size({"width": width, "height": height})
            expect_in_view(tab, "#account", "#story", "#move", *controls)

    on_every_screen("#tower .row:first-child", "#bet")
    bet(tab, ada.seed_for(lambda tower: tower.outcome == "top"))
    deal_through(tab, 7)
    expect(button(tab, "Deal row 8")).to_be_visible()
    on_every_screen("#tower .current", "#cash-out", "#deal")
    press(tab, "Deal row 8")
    expect(tab.locator("#move")).to_contain_text("Reached the top")
    on_every_screen("#tower .current", "#bet")


@pytest.mark.parametrize("language", ["en", "de"])
def test_a_low_frame_shows_the_newest_two_rows_at_a_readable_size_with_the_buttons(
    framed_world, home, tab, language
):
    ada = SeamlessAccount(framed_world, "0123456789abcdef" * 2)
    game = frame(tab, home, ada, lobby_url=home, language=language)

    def in_every_frame(row, *controls):
        rows = [f"#tower .row:nth-child({n})" for n in (row - 1, row)]
        expect(game.locator(f"{rows[1]}.current")).to_be_visible()
        for width, height in FRAMES:
            tab.set_viewport_size({"width": width, "height": height})
            expect_in_view(game, "#account", *rows, *controls)
            card = game.locator(f"{rows[1]} .card").first.bounding_box()
            assert card["width"] >= 22, (width, height)

    game.locator("#client-seed").fill(ada.seed_for(lambda tower: tower.outcome == "top"))
    game.locator("#place-bet:enabled").press("Enter")
    for row in range(2, 8):
        if row in (2, 7):
            in_every_frame(row, "#cash-out", "#deal")
        game.locator("#deal", has_text=str(row + 1)).press("Enter")
    in_every_frame(8, "#move", "#place-bet")


def test_notices_are_in_view_on_a_scrolled_phone_and_say_that_the_hand_is_kept(world, tab, ada):
    tab.set_viewport_size(PHONE)
    bet(tab)
    scroll_down(tab)
    ok(ada.post("/self-exclusion", days=1))
    catch_up(tab)
    expect(tab.locator("#standing")).to_contain_text("You can still finish this hand.")
    expect_in_view(tab, "#standing")

    ok(world.operator.open("DELETE", f"{ada.path}/tokens"))
    catch_up(tab)
    expect(tab.get_by_role("alert")).to_contain_text("Your session has ended.")
    expect(tab.get_by_role("alert")).to_contain_text(
        "open hand is kept until 5 March 2026 at 21:00"
    )
    expect_in_view(tab, "#ended")


@pytest.mark.parametrize("first", ["Leave table", "Deal row 3"])
def test_the_second_tap_of_a_double_tap_presses_nothing(world, open_page, first):
    """Time stands still, so the second tap is early however slow the machine is."""
    phone, ada = open_page(viewport=PHONE), world.seat(stack=300)
    if first == "Deal row 3":
        ok(ada.bet(client_seed=ada.lucky_seed()))
    phone.clock.install(time=0)
    phone.goto(f"{world.url}/#token={ada.token}")
    x, y = centre(button(phone, first))
    phone.clock.pause_at(25)
    phone.mouse.click(x, y)
    following = button(phone, "Sit down" if first == "Leave table" else "Deal row 4").first
    expect(following).to_be_visible()
    # Whatever the layout, put the next button under the finger.
    following.evaluate(
        "(next, style) => Object.assign(next.style, style)",
        {"position": "fixed", "zIndex": 1, "left": f"{x - 20}px", "top": f"{y - 20}px"},
    )
    before = ada.now["seq"]
    phone.clock.run_for(250)
    phone.mouse.click(x, y)
    expect(phone.locator("main")).to_have_attribute("aria-busy", "false")
    assert ada.now["seq"] == before

    phone.clock.run_for(250)
    phone.mouse.click(x, y)
    expect(following).to_be_hidden()


def test_the_limits_dialog_keeps_its_answer_in_view_and_says_while_there_is_none(world, tab, ada):
    for period in ("day", "week", "month"):
        ok(ada.post("/limits", kind="loss", period=period, amount=300))
    tab.set_viewport_size(PHONE)
    press(tab, "Limits")
    expect(tab.locator("#limits-list")).to_contain_text("Loss in a month")
    tab.get_by_label("I understand").check()
    world.network.cut = True
    press(tab, "Exclude me")
    expect(tab.locator("#limits-message")).to_have_text("Saving…")
    expect_in_view(tab, "#limits-message")
    button(tab, "Exclude me").scroll_into_view_if_needed()
    world.network.cut = False
    expect(tab.locator("#limits-message")).to_contain_text("You are self-excluded until")
    expect_in_view(tab, "#limits-message")
