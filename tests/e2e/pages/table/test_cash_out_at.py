"""A hand in one command, at the table page."""

from playwright.sync_api import expect

from tests.e2e.pages.looks import barriers, button, expect_checks
from tests.e2e.pages.table.visits import VERIFIED, falls_at_once, press
from tests.world import ok

# Notes how many rows each drawing of the tower has, and whether a result is told beside it.
WATCH = """() => {
    window.drawn = [];
    new MutationObserver(() => drawn.push([
        document.querySelectorAll("#tower .row:not(.empty)").length,
        /Won|Lost|returned/.test(document.getElementById("move").textContent),
    ])).observe(document.getElementById("tower"), { childList: true });
}"""


def cash_out_at(page, row="", payout=""):
    press(page, "Cash out at")
    page.locator("#target [name=row]").select_option(value=row)
    page.locator("#target [name=payout]").fill(payout)
    press(page, "Save")


def bet_on(page, client_seed):
    page.get_by_label("Your client seed").fill(client_seed)
    press(page, "Bet")


def test_one_press_plays_one_hand_whose_rows_are_shown_one_by_one(world, tab, ada):
    cash_out_at(tab, row="4")
    tab.evaluate(WATCH)
    bet_on(tab, ada.lucky_seed())
    expect_checks(tab, *VERIFIED)
    assert tab.evaluate("drawn") == [[2, False], [3, False], [4, False], [4, True]]
    assert [url.rpartition("/")[2] for url in world.network.seen if "/hands" in url] == ["hands"]
    expect(button(tab, "Cash out at row 4")).to_be_visible()

    bet_on(tab, ada.seed_for(falls_at_once))
    expect(tab.locator("#move")).to_contain_text("Misfortune")
    expect_checks(tab, *VERIFIED)
    assert (ada.now["hands_played"], ada.now["hand"]) == (2, None)

    cash_out_at(tab)
    press(tab, "Bet")
    expect(button(tab, "Deal row 3")).to_be_visible()


def test_a_payout_is_read_as_any_amount_and_one_that_cannot_be_read_is_not_saved(tab, ada):
    cash_out_at(tab, payout="1.2.3")
    expect(tab.get_by_role("dialog")).to_contain_text("is not an amount")
    assert barriers(tab) == {}
    tab.keyboard.press("Escape")
    cash_out_at(tab, payout="20")
    bet_on(tab, ada.seed_for(lambda tower: tower.rows[0].payout < 20 <= tower.rows[1].payout))
    expect_checks(tab, *VERIFIED)
    assert ok(ada.get("/hands/1"))["rows"][-1]["row"] == 3


def test_a_house_that_stops_short_or_deals_past_the_target_is_caught(world, tab, ada):
    def plays_to(row):
        def answer(_):
            wager = {"stake": 15, "client_seed": seed, "commitment": ada.now["commitment"]}
            return world.app.json.response(
                ok(ada.post("/hands", **wager, cash_out_at={"row": row}))
            )

        return answer

    cash_out_at(tab, row="3")
    for row in (2, 4):
        seed = ada.lucky_seed()
        world.network.once("hands", plays_to(row))
        bet_on(tab, seed)
        expect(tab.locator("#checks")).to_contain_text(f"FailedThe hand ends at row {row}, which")
