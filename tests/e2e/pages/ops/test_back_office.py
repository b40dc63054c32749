"""The back office's lists, and the controls that cannot be undone."""

from playwright.sync_api import expect

from tests.e2e.pages.browsers import chromium_only
from tests.e2e.pages.looks import barriers, button, save
from tests.e2e.pages.ops.desks import confirm, go, region
from tests.world import ok


def test_ops_finds_a_player_ends_their_hand_excludes_them_and_closes_the_account(world, desk):
    ada = world.seat("brand:Ada")
    world.open("bob", gold=1250)
    ok(ada.bet())
    page = desk(view="players")
    page.get_by_label("Balance of at most").fill("12.50")
    button(page, "Filter").click()
    expect(page.get_by_role("row").filter(has=page.get_by_role("cell"))).to_contain_text(["bob"])
    expect(page.get_by_role("row", name="brand:Ada")).to_be_hidden()
    assert barriers(page) == {}

    go(page, "Open hands")
    button(page, "End hand 1 of brand:Ada").click()
    expect(page.get_by_role("dialog")).to_contain_text("Auditors see it as a concern")
    confirm(page, "Stuck")
    assert ok(ada.get("/hands/1"))["outcome"] == "void"

    go(page, "Players")
    page.get_by_label("Part of the id").fill("ada")
    button(page, "Filter").click()
    expect(page.get_by_role("row", name="bob")).to_be_hidden()
    page.get_by_role("link", name="brand:Ada").click()
    button(page, "Exclude brand:Ada permanently").click()
    confirm(page, "Asked for it")
    expect(region(page, "Player brand:Ada")).to_contain_text("Excluded permanently.")
    button(page, "Close the account brand:Ada").click()
    page.get_by_label("Reason").fill("Asked for it")
    button(page, "Confirm").click()
    expect(page.get_by_role("alert")).to_contain_text("The purse holds 30.00 EUR")
    purse = ok(ada.post("/leave"))["player"]["purse"]
    ok(world.operator.post(f"{ada.path}/withdrawals", amount=purse, reference="all"))
    confirm(page, "Asked for it")
    expect(region(page, "Player brand:Ada")).to_contain_text("This account is closed.")
    left = region(page, "Player brand:Ada").get_by_role("button")
    expect(left).to_have_text(["Book a deposit", "Book a chargeback"])


def test_an_auditor_follows_money_through_the_lists_and_is_told_when_they_lag(world, desk):
    ada = world.seat()
    ada.api = world.operator
    ok(ada.bet())
    page = desk(view="transfers", role="auditor")
    expect(page.get_by_role("row", name="first-ada")).to_contain_text("+50.00")
    go(page, "Audit trail")
    expect(page.get_by_role("row", name="Deposited")).to_contain_text("amount 50.00 EUR")
    expect(page.get_by_role("row", name="Bet placed")).to_be_hidden()
    page.get_by_label("Play by staff keys").select_option("shown")
    button(page, "Filter").click()
    expect(page.get_by_role("row", name="Bet placed")).to_contain_text("staff:operator")

    go(page, "Balances")
    expect(page.locator("#view")).to_contain_text("So far the house owes 50.00 EUR.")

    world.open("bob")
    go(page, "Players")
    expect(page.locator("#view")).to_contain_text("without 3 later events")
    world.clock.advance(minutes=1)
    go(page, "Open hands")
    expect(page.locator("#view")).to_contain_text("the workers have 3 events to go")
    expect(page.get_by_role("button", name="End hand")).to_have_count(0)
    go(page, "Overview")
    expect(page.locator("#verdict")).to_contain_text("Is a worker running?")
    expect(region(page, "Large wins")).to_contain_text("paid more than its stake")


@chromium_only("see the download of a file that a script made")
def test_the_balances_are_saved_as_csv(world, desk, tmp_path):
    ok(world.seat().bet())
    page = desk(view="balances", role="auditor")
    saved = save(page, button(page, "Download CSV"), tmp_path)
    assert ",ada,30.00,19.85,0.15,50.00," in saved.read_text()
