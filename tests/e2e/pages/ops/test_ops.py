"""The dashboard's views."""

import csv
import re
from datetime import date, timedelta

from playwright.sync_api import expect

from tests import plant
from tests.e2e.pages.browsers import chromium_only
from tests.e2e.pages.looks import MARKUP, barriers, button, expect_checks, fits_a_phone, save
from tests.e2e.pages.ops.desks import await_refresh, confirm, find, go, match, region
from tests.stack import eventually
from tests.world import ok

REPORT = "/v1/reports/reconciliation"


def test_the_link_that_up_prints_says_whether_the_books_balance_and_as_of_when(stack, tab):
    auditor = stack.client("auditor")
    eventually(lambda: (found := auditor.get(REPORT))["lag"] == 0 and not found["behind"])
    report = auditor.get(REPORT)
    tab.goto(re.search(r"http\S+/ops#key=\S+", stack.output)[0])
    # Other tests share this store, and may have left a break in it.
    verdict = "The books do not balance" if report["breaks"] else "The books balance"
    expect(tab.locator("#verdict h2")).to_have_text(verdict)
    expect(tab.locator("#verdict")).to_contain_text(re.compile(r"As of [\d-]+ [\d:]+ UTC"))
    period = {name: tab.locator(f"[name={name}]").input_value() for name in ("from", "to")}
    stakes = auditor.get(REPORT, **period)["totals"]["stakes"]
    expect(tab.locator(".tile b").first).to_have_text(f"{stakes:,}")
    expect(tab.get_by_role("row", name="Emerald")).to_contain_text("Player edge")
    assert tab.url == f"{stack.url}/ops"
    assert barriers(tab) == {}
    assert fits_a_phone(tab)


def in_small_pages(app):
    def shrunk(environ, start_response):
        environ["QUERY_STRING"] = environ["QUERY_STRING"].replace("limit=1000", "limit=2")
        return app(environ, start_response)

    return shrunk


@chromium_only("see the download of a file that a script made")
def test_a_bar_leads_to_its_hands_and_their_csv_adds_up_to_it(world, desk, tmp_path):
    ada = world.seat()
    for stake in (15, 30, 45, 60, 75):
        ada.play(stake, stop_at=2)
    world.clock.advance(days=1)
    ada.renew_token()
    ada.play(150, stop_at=2)
    world.network.app = in_small_pages(world.app)
    page = desk(to=world.clock.now[:10])
    region(page, "Play by day").get_by_role("link", name="Stakes 2.25,").click()
    path = save(page, button(region(page, "Hands"), "Download CSV"), tmp_path)
    hands = list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
    assert sorted(hand["stake"] for hand in hands) == ["0.15", "0.30", "0.45", "0.60", "0.75"]
    assert fits_a_phone(page)

    region(page, "Hands").get_by_role("link", name="Hand ").first.click()
    expect_checks(page, *["Passed"] * 4)


def test_a_planted_break_is_found_followed_to_its_hand_and_closed(world, timed_desk):
    ada, page = world.seat(), timed_desk()
    expect(page.locator("#verdict h2")).to_have_text("The books balance")
    due = ok(ada.bet())["hand"]["rows"][-1]["payout"]
    plant.overpaid_cash_out(world.casino, "ada", 500)
    world.run_workers()
    await_refresh(page)
    expect(page.locator("#verdict h2")).to_have_text("The books do not balance")
    page.get_by_role("link", name="1 open break").click()
    expect(region(page, "Findings")).to_contain_text("ada")
    assert fits_a_phone(page)
    region(page, "Open breaks").get_by_role("link", name="Hand 1").click()

    expect_checks(page, "Passed", "Passed", "Failed", "Passed")
    expect(page.locator("#checks")).to_contain_text(
        f"The rules pay {due / 100:.2f} EUR, not {due / 100 + 5:.2f} EUR."
    )

    page.go_back()
    button(region(page, "Open breaks"), "Close").click()
    confirm(page, MARKUP)
    expect(region(page, "Closed breaks")).to_contain_text(MARKUP)
    expect(region(page, "Open breaks")).to_contain_text("No break is open.")


def test_pausing_a_table_is_recorded_in_the_trail(world, desk):
    page = desk()
    button(page, "Pause Tavern").click()
    confirm(page, MARKUP)
    assert [t["id"] for t in ok(world.anyone.get("/v1/tables"))["items"] if t["paused"]] == [
        "tavern"
    ]
    world.run_workers()
    go(page, "Audit trail")
    expect(page.get_by_role("row", name="Paused")).to_contain_text(MARKUP)


def test_a_player_is_found_and_adjusted_and_a_hand_is_found_by_its_seed(world, desk):
    ada = world.seat()
    seed = ada.play()["fairness"]["server_seed"]
    page = desk(view="days")
    find(page, " ada ")
    button(page, "Adjust").click()
    page.get_by_label("Amount").fill("-0.25")
    page.get_by_label("Reference").fill(MARKUP)
    confirm(page, "Paid twice")
    expect(region(page, "Statement")).to_contain_text(MARKUP)
    assert ada.now["purse"] == 2975
    assert fits_a_phone(page)

    find(page, seed.upper())
    hands = region(page, "Hands with this seed or commitment")
    expect(hands.get_by_role("row", name="Hand 1")).to_contain_text("ada")


@chromium_only("see the download of a file that a script made")
def test_the_sample_statement_has_one_mismatch_and_a_bad_file_is_named(world, desk, tmp_path):
    world.open()
    page = desk(view="statements")
    match(page, save(page, button(page, "Download the sample"), tmp_path).read_text())
    expect(page.get_by_role("heading", name="1 mismatch")).to_be_visible()
    expect(page.get_by_role("table", name="Mismatches")).to_contain_text("Amount differs")

    match(page, "date,reference,player,type,amount\n2026-01-02,r,ada,deposit,plenty\n")
    expect(page.locator("#view .notice")).to_contain_text("plenty")


def test_an_empty_period_says_so(world, desk):
    world.seat().play()
    page = desk()
    page.locator("[name=from]").fill("2020-01-01")
    page.locator("[name=to]").fill("2020-01-31")
    button(page, "Show").click()
    expect(region(page, "Play by day")).to_contain_text("No hands were settled in this period.")
    go(page, "Closed days")
    expect(region(page, "Closed days")).to_contain_text("No day of this period has been closed.")


def test_figures_that_cannot_be_refreshed_are_marked_and_the_dates_move_on_at_midnight(
    world, timed_desk
):
    page = timed_desk()
    world.network.down = True
    await_refresh(page)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached. What follows is from")
    world.network.down = False
    await_refresh(page)
    expect(page.get_by_role("alert")).to_be_hidden()

    today = date.fromisoformat(page.locator("[name=to]").input_value())
    page.clock.fast_forward("24:00:00")
    expect(page.locator("[name=to]")).to_have_value(str(today + timedelta(days=1)))


def test_an_auditor_only_reads_and_other_keys_are_turned_away(world, tab):
    def sign_in(key):
        tab.get_by_label("Ops or auditor key").fill(key)
        button(tab, "Sign in").click()

    tab.goto(f"{world.url}/ops")
    sign_in("ключ")
    expect(tab.get_by_role("alert")).to_contain_text("key")
    sign_in(world.credentials["operator"])
    expect(tab.get_by_role("alert")).to_contain_text("needs an ops or auditor key")
    sign_in(f" {world.credentials['auditor']} ")
    expect(region(tab, "Tables")).to_be_visible()
    expect(button(tab, "Pause")).to_have_count(0)
    button(tab, "Sign out").click()
    tab.reload()
    expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()
