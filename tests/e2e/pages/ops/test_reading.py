"""The dashboard never shows old figures as fresh, and keeps the reader's place."""

from playwright.sync_api import expect

from tests.e2e.pages.looks import barriers, button, fits_a_phone
from tests.e2e.pages.ops.desks import await_refresh, go, match, region
from tests.world import ok


def deposits(world, count):
    for number in range(count):
        ok(world.operator.post("/v1/players/ada/deposits", amount=1, reference=f"d{number}"))


def is_green(page):
    return page.locator("#verdict").evaluate(
        """(verdict) => { const style = getComputedStyle(verdict);
        return style.getPropertyValue("--tone") === style.getPropertyValue("--good") }"""
    )


def test_a_frozen_page_says_so_is_not_green_and_notices_that_the_server_is_down(world, timed_desk):
    page = timed_desk()
    freshness = page.locator("#freshness")
    assert is_green(page)
    page.locator("#verdict h2").select_text()
    expect(freshness).to_contain_text("Not live: text is selected.")
    assert not is_green(page)
    button(page, "Go live").click()
    expect(freshness).to_contain_text("Live.")
    assert is_green(page)

    world.network.flowing.clear()
    for _ in range(3):
        await_refresh(page)
    expect(freshness).to_contain_text("Not live: waiting for the server.")
    assert not is_green(page)
    world.network.flowing.set()
    expect(freshness).to_contain_text("Live.")

    button(page, "Hold refresh").click()
    expect(freshness).to_contain_text("Not live: refresh is held.")
    assert not is_green(page)
    world.network.down = True
    await_refresh(page)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")


def test_with_no_worker_the_lists_that_workers_fill_say_that_they_are_incomplete(world, desk):
    ada, page = world.seat(), desk(view="hands")
    expect(page.locator("#coverage")).to_be_hidden()
    ada.play()
    world.clock.advance(minutes=1)
    for section, title in (("Audit trail",) * 2, ("Hands",) * 2, ("Alerts", "Findings")):
        go(page, section)
        expect(region(page, title)).to_be_visible()
        expect(page.locator("#coverage")).to_contain_text("Incomplete after")
    go(page, "Overview")
    expect(page.locator("#verdict")).to_contain_text("Balances were last compared at")


def test_a_statement_opens_at_its_newest_line_and_back_returns_to_the_place(world, desk):
    world.open()
    deposits(world, 60)
    page = desk(view="player", id="ada")
    lines = region(page, "Statement").locator("tbody tr")
    expect(lines.first).to_contain_text("d59")
    button(page, "Show more").click()
    expect(lines.last).to_contain_text("first-ada")
    expect(page.locator("#freshness")).to_contain_text("Not live: you opened more of a list.")
    lines.last.scroll_into_view_if_needed()
    page.locator("[data-view=days]").dispatch_event("click")  # without scrolling up to it
    expect(region(page, "Closed days")).to_be_in_viewport()
    page.go_back()
    expect(lines).to_have_count(61)
    expect(lines.last).to_be_in_viewport()
    expect(page.locator("#freshness")).to_be_in_viewport()


def test_the_trail_offers_its_choices_and_names_a_filter_that_names_nothing(world, desk):
    world.ops.post("/v1/tables/ruby/pause", reason="Check")
    page = desk(view="trail", type="Pausd")
    trail = region(page, "Audit trail")
    expect(trail).to_contain_text("The trail has no event type “Pausd”.")
    page.get_by_label("Event type").select_option("Paused")
    page.get_by_label("Who").select_option("staff:ops")
    for typed in ("ada lovelace", "adda"):
        page.get_by_label("Player", exact=True).fill(typed)
        button(page, "Filter").click()
        expect(trail).to_contain_text(f"No player has the id “{typed}”.")
    page.get_by_label("Player", exact=True).clear()
    button(page, "Filter").click()
    expect(trail.locator("tbody tr")).to_contain_text(["Check"])


def test_ops_picks_a_provider_s_columns_once_and_back_keeps_the_comparison(world, desk):
    world.open(gold=0)
    for reference in ("T1", "T2"):
        paid = {"amount": 4000, "reference": reference, "provider": "acme"}
        ok(world.operator.post("/v1/players/ada/deposits", **paid))
    day, page = world.clock.now[:10], desk(view="statements")
    file = f"When;Txn;Sum;Status\n{day};T1;40,00;Z0\n{day};T2;40,00;"
    page.get_by_label("Provider, if").fill("acme")
    match(page, file + "Declined")
    expect(page.get_by_role("table", name="The first rows")).to_contain_text("40,00")
    for name, field in (("When", "date"), ("Txn", "reference"), ("Sum", "amount")):
        page.get_by_label(f"Column {name}").select_option(field)
    button(page, "Read it this way").click()
    page.get_by_label("The status “Z0” means").select_option("completed")
    assert barriers(page) == {}
    assert fits_a_phone(page)
    button(page, "Read it this way").click()
    expect(region(page, "Comparisons")).to_contain_text("staff:ops")

    page.get_by_role("table", name="Mismatches").get_by_role("link", name="ada").click()
    expect(region(page, "Open breaks")).to_contain_text("'T2', row 3")
    page.reload()
    page.go_back()
    expect(page.get_by_role("table", name="Mismatches")).to_contain_text("Status differs")

    page.get_by_label("Provider, if").fill("Acme")
    match(page, file + "Z0")
    expect(page.get_by_role("heading", name="The statement matches the log")).to_be_visible()
    page.get_by_label("Provider, if").fill("acne")
    match(page, f"date,reference,amount\n{day},T1,40")
    expect(page.locator(".verdict")).to_contain_text("Nothing was comparedNo transfer in the log")
