from playwright.sync_api import expect

from tests.domain.odds.bots import pick_sevens
from tests.e2e.pages.looks import barriers, fits_a_phone
from tests.e2e.pages.ops.desks import confirm, go, region


def test_a_concern_shows_with_its_count_and_probability_and_leads_to_its_hand(world, desk):
    page = desk(view="concerns", role="auditor")
    expect(region(page, "Concerns")).to_contain_text("No concern")
    pick_sevens(world.seat("eve"), 14)
    world.run_workers()
    go(page, "Alerts")
    go(page, "Concerns")
    row = region(page, "Concerns").get_by_role("row").filter(has_text="Good luck")
    expect(row).to_contain_text("13 sets were dealt")
    expect(row).to_contain_text("≤ 1.0e-6")
    assert "eve" in row.get_by_role("link").last.get_attribute("href")
    assert (barriers(page), fits_a_phone(page)) == ({}, True)


def test_an_alarm_of_good_luck_shows_how_to_retire_the_keys_and_to_stop_withdrawals(world, desk):
    pick_sevens(world.seat("eve"), 14)
    world.run_workers()
    page = desk(view="alerts")
    expect(page.get_by_text("fortunes-tower keys retire all")).to_be_visible()
    assert (barriers(page), fits_a_phone(page)) == ({}, True)
    page.get_by_role("button", name="Suspend eve, withdrawals included").click()
    confirm(page, "She had the key.")
    assert world.casino.players.get("eve")[0].suspended_by_ops
