"""The dashboard, against a real `up` of its own, since these tests pause it and break its books."""

import csv
import re
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from tests.e2e.pages.looks import button, expect_checks, fits_a_phone, save
from tests.e2e.pages.players import MARKUP, Player
from tests.stack import Stack, eventually

REPORT = "/v1/reports/reconciliation"


@pytest.fixture(scope="module")
def house(browser, tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("ops") / "data", "--demo") as running:
        yield running


@pytest.fixture
def desk(house, page):
    """The page, signed in by the link that `up` printed, once the workers have caught up."""
    counted(house)
    page.clock.install()
    page.goto(re.search(r"http\S+/ops#key=\S+", house.output)[0])
    expect(page.locator("#verdict")).to_be_visible()
    return page


def counted(house):
    auditor = house.client("auditor")
    eventually(lambda: auditor.get(REPORT)["lag"] == 0)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def go(page, section):
    page.get_by_label("Sections").get_by_role("link", name=section).click()


def confirm(page, reason):
    page.get_by_label("Reason").fill(reason)
    button(page, "Confirm").click()
    expect(page.get_by_role("dialog")).to_be_hidden()


def await_refresh(page):
    page.clock.fast_forward(5000)


def test_the_first_screen_says_that_the_books_balance_and_as_of_when(house, desk):
    expect(desk.locator("#verdict h2")).to_have_text("The books balance")
    expect(desk.locator("#verdict")).to_contain_text(re.compile(r"As of [\d-]+ [\d:]+ UTC"))
    period = {name: desk.locator(f"[name={name}]").input_value() for name in ("from", "to")}
    stakes = house.client("auditor").get(REPORT, **period)["totals"]["stakes"]
    expect(desk.locator(".tile b").first).to_have_text(f"{stakes:,}")
    expect(desk.get_by_role("row", name="Emerald")).to_contain_text("Player edge")
    assert desk.url == f"{house.url}/ops"
    assert fits_a_phone(desk)


def in_small_pages(route):
    route.continue_(url=route.request.url.replace("limit=1000", "limit=40"))


def test_a_bar_leads_to_its_hands_and_their_csv_adds_up_to_it(desk, tmp_path):
    bar = region(desk, "Play by day").get_by_role("link").nth(3)
    stakes = re.search(r"Stakes ([\d,]+),", bar.get_attribute("aria-label"))[1]
    bar.click()
    desk.route("**/*limit=1000*", in_small_pages)
    path = save(desk, button(region(desk, "Hands"), "Download CSV"), tmp_path)
    hands = list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
    assert f"{sum(int(hand['stake']) for hand in hands):,}" == stakes
    assert fits_a_phone(desk)

    region(desk, "Hands").get_by_role("link", name="Hand ").first.click()
    expect_checks(desk, *["Passed"] * 4)


def test_a_planted_break_is_found_followed_to_its_hand_and_closed(house, desk):
    player, auditor = Player(house), house.client("auditor")
    hand = player.play_overpaid(500)
    eventually(lambda: auditor.get(REPORT)["status"] == "breaks")
    await_refresh(desk)
    expect(desk.locator("#verdict h2")).to_have_text("The books do not balance")
    desk.get_by_role("link", name="1 open break").click()
    expect(region(desk, "Findings")).to_contain_text(player.id)
    assert fits_a_phone(desk)
    region(desk, "Open breaks").get_by_role("link", name="Hand 1").click()

    expect_checks(desk, "Passed", "Passed", "Failed", "Passed")
    paid = hand["payout"]
    expect(desk.locator("#checks")).to_contain_text(f"The rules pay {paid - 500}, not {paid}.")

    desk.go_back()
    button(region(desk, "Open breaks"), "Close").click()
    confirm(desk, MARKUP)
    expect(region(desk, "Closed breaks")).to_contain_text(MARKUP)
    expect(region(desk, "Open breaks")).to_contain_text("No break is open.")


def test_pausing_a_table_is_recorded_in_the_trail(house, desk):
    button(desk, "Pause Tavern").click()
    confirm(desk, MARKUP)
    tables = house.client()
    eventually(lambda: [t["id"] for t in tables.items("/v1/tables") if t["paused"]] == ["tavern"])
    counted(house)
    go(desk, "Audit trail")
    expect(desk.get_by_role("row", name="Paused")).to_contain_text(MARKUP)


def test_a_player_is_found_and_adjusted(house, desk):
    player = Player(house)
    desk.get_by_label("Player, seed or commitment").fill(f" {player.id} ")
    button(desk, "Find").click()
    button(desk, "Adjust").click()
    desk.get_by_label("Amount").fill("-25")
    desk.get_by_label("Reference").fill(MARKUP)
    confirm(desk, "Paid twice")
    expect(region(desk, "Statement")).to_contain_text(MARKUP)
    assert player.now["purse"] == 675
    assert fits_a_phone(desk)


def test_a_hand_is_found_by_its_seed(house, desk):
    player = Player(house)
    seed = player.play()["fairness"]["server_seed"]
    desk.get_by_label("Player, seed or commitment").fill(seed.upper())
    button(desk, "Find").click()
    expect(desk.get_by_role("row", name="Hand 1")).to_contain_text(player.id)


def test_the_sample_statement_has_one_mismatch_and_a_bad_file_is_named(desk, tmp_path):
    go(desk, "Statements")
    sample = save(desk, button(desk, "Download the sample"), tmp_path)
    desk.get_by_label("as CSV or Excel").set_input_files(sample)
    button(desk, re.compile("^Match")).click()
    expect(desk.get_by_role("heading", name="1 mismatch")).to_be_visible()
    expect(desk.get_by_role("table", name="Mismatches")).to_contain_text("Amount differs")

    sample.write_text("date,reference,player,type,amount\n2026-01-02,r,ada,deposit,plenty\n")
    desk.get_by_label("as CSV or Excel").set_input_files(sample)
    button(desk, re.compile("^Match")).click()
    expect(desk.locator("#view .notice")).to_contain_text("plenty")


def test_an_empty_period_says_so(desk):
    desk.locator("[name=from]").fill("2020-01-01")
    desk.locator("[name=to]").fill("2020-01-31")
    button(desk, "Show").click()
    expect(region(desk, "Play by day")).to_contain_text("No hands were settled in this period.")
    go(desk, "Closed days")
    expect(region(desk, "Closed days")).to_contain_text("No day of this period has been closed.")


def test_a_screen_left_open_moves_on_at_midnight(desk):
    today = date.fromisoformat(desk.locator("[name=to]").input_value())
    desk.clock.fast_forward("24:00:00")
    expect(desk.locator("[name=to]")).to_have_value(str(today + timedelta(days=1)))


def test_figures_that_cannot_be_refreshed_are_marked_as_old(desk):
    desk.context.set_offline(True)
    await_refresh(desk)
    expect(desk.get_by_role("alert")).to_contain_text("cannot be reached. What follows is from")
    desk.context.set_offline(False)
    await_refresh(desk)
    expect(desk.get_by_role("alert")).to_be_hidden()


def test_an_auditor_only_reads_and_other_keys_are_turned_away(house, page):
    def sign_in(key):
        page.get_by_label("Ops or auditor key").fill(key)
        button(page, "Sign in").click()

    page.goto(f"{house.url}/ops")
    sign_in("ключ")
    expect(page.get_by_role("alert")).to_contain_text("key")
    sign_in(house.credentials["operator"])
    expect(page.get_by_role("alert")).to_contain_text("needs an ops or auditor key")
    sign_in(f" {house.credentials['auditor']} ")
    expect(region(page, "Tables")).to_be_visible()
    expect(button(page, "Pause")).to_have_count(0)
    button(page, "Sign out").click()
    page.reload()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
