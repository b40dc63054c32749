"""What ops is asked, and told, when it changes something."""

import threading

from playwright.sync_api import expect

from tests import plant
from tests.e2e.pages.looks import button
from tests.e2e.pages.ops.desks import confirm, go, region


def adjust(page, reference, reason="Goodwill"):
    button(page, "Adjust").click()
    for label, text in (("Amount", "12.50"), ("Reference", reference), ("Reason", reason)):
        page.get_by_label(label).fill(text)
    button(page, "Confirm").click()


def outcomes(page):
    return page.get_by_role("log")


def test_a_near_repeat_is_queried_and_an_exact_one_is_said_to_move_nothing(world, desk):
    ada, page = world.open(gold=0), desk(view="player", id="ada")
    adjust(page, "T-100")
    expect(outcomes(page)).to_contain_text("12.50 EUR was added.")
    adjust(page, "T-100")
    expect(outcomes(page)).to_contain_text("Nothing moved this time.")
    adjust(page, "T-100 ")
    expect(page.get_by_role("alert")).to_contain_text("like the adjustment “T-100” of 12.50 EUR")
    page.get_by_label("Reference").fill("t-100")
    button(page, "Confirm anyway").click()
    expect(page.get_by_role("alert")).to_contain_text("“t-100” is much like")
    assert ada.now["purse"] == 1250
    button(page, "Confirm anyway").click()
    expect(region(page, "Statement")).to_contain_text("t-100")
    assert ada.now["purse"] == 2500
    expect(outcomes(page).get_by_role("paragraph")).to_contain_text(["Nothing moved", "was added"])
    expect(outcomes(page).get_by_role("paragraph")).to_have_count(2)

    world.run_workers()
    go(page, "Audit trail")
    expect(page.get_by_role("row", name="t-100").first).to_contain_text("amount 12.50 EUR")


def test_an_adjustment_is_said_back_and_one_with_two_readings_is_not_sent(world, desk):
    ada, page = world.open(gold=200_000), desk(view="player", id="ada")
    button(page, "Adjust").click()
    for label, keys in (("Amount", "-1.250"), ("Reference", "T-1"), ("Reason", "Goodwill")):
        page.get_by_label(label).press_sequentially(keys)
    button(page, "Confirm").click()
    expect(page.get_by_role("dialog")).to_contain_text("Type 1250, or 1.25.")
    page.get_by_label("Amount").press("End")
    page.get_by_label("Amount").press_sequentially(",00")
    expect(page.get_by_role("dialog")).to_contain_text("1,250.00 EUR.")
    confirm(page, "Goodwill")
    expect(outcomes(page)).to_contain_text("1,250.00 EUR was taken away.")
    assert ada.now["purse"] == 75_000


def test_a_filter_reads_its_amount_as_every_form_does(world, desk):
    world.open("ada", gold=125_000), world.open("bob", gold=124_999)
    page = desk(view="players")
    page.get_by_label("Balance of at least").press_sequentially("1.250,00")
    button(page, "Filter").click()
    expect(page.get_by_label("Balance of at least")).to_have_value("1,250.00")
    expect(page.get_by_role("table").get_by_role("link")).to_have_text(["ada"])


def test_after_a_lost_reply_the_money_may_have_moved_and_a_retry_tells(world, desk):
    ada, page = world.open(gold=0), desk(view="player", id="ada")
    world.network.lose_answer("adjustments")
    adjust(page, "T-1")
    expect(page.get_by_role("alert")).to_contain_text("The money may have moved.")
    for label in ("Amount", "Reference", "Reason"):  # only the same request can tell
        expect(page.get_by_label(label)).not_to_be_editable()
    button(page, "Confirm").click()
    expect(outcomes(page)).to_contain_text("It repeats the adjustment “T-1”")
    assert ada.now["purse"] == 1250


def test_a_late_answer_is_told_on_the_page_and_leaves_another_dialog_open(world, desk):
    ada, page, let_through = world.open(gold=0), desk(view="player", id="ada"), threading.Event()
    world.network.once("adjustments", lambda forward: let_through.wait(30) and forward())
    adjust(page, "T-1")
    button(page.get_by_role("dialog"), "Close").click()
    expect(outcomes(page)).to_contain_text("Already sent")
    button(page, "Suspend").click()
    let_through.set()
    expect(page.locator("#outcomes p")).to_have_text(
        "Adjust the purse of ada: 12.50 EUR was added."
    )
    expect(page.get_by_role("dialog", name="Suspend ada")).to_be_visible()
    confirm(page, "Fraud")
    assert (ada.now["purse"], ada.now["suspended"]) == (1250, True)


def test_back_closes_a_dialog_about_the_view_that_it_leaves(world, desk):
    world.open(gold=0)
    page = desk(view="player", id="ada")
    go(page, "Overview")
    button(page, "Pause all tables").click()
    page.go_back()
    expect(page.get_by_role("dialog")).to_be_hidden()
    adjust(page, "T-1")
    expect(outcomes(page)).to_contain_text("12.50 EUR was added.")


def test_spaces_alone_are_no_reason_and_no_reference(world, desk):
    ada, page = world.open(gold=0), desk(view="player", id="ada")
    adjust(page, "  ", reason=" ")
    expect(page.locator("#prompt input:invalid")).to_have_count(2)
    assert ada.now["purse"] == 0


def test_while_the_house_is_paused_only_a_table_s_own_pause_can_be_lifted(world, desk):
    for paused in ("tables/ruby", "house"):
        world.ops.post(f"/v1/{paused}/pause", reason="Check")
    page = desk()
    expect(page.get_by_role("row", name="Ruby")).to_contain_text("Paused itself")
    expect(page.get_by_role("row", name="Tavern")).to_contain_text("House paused")
    expect(button(page, "Resume")).to_have_text(["Resume all tables", "Resume"])
    button(page, "Resume Ruby").click()
    confirm(page, "Checked")
    expect(page.get_by_role("row", name="Ruby")).to_contain_text("House paused")


def test_a_balance_that_still_differs_is_acknowledged_on_the_player_s_page(world, desk):
    world.open()
    plant.edited_snapshot(world.casino, "ada", 90_000)
    page = desk(view="player", id="ada")
    expect(region(page, "Open breaks")).to_contain_text("950.00 EUR where the log gives 50.00 EUR")
    button(page, "Acknowledge the break").click()
    confirm(page, "Looking")
    expect(outcomes(page)).to_contain_text("It stays open")
    expect(region(page, "Open breaks")).to_contain_text("Acknowledged staff:ops: Looking")

    world.run_workers()
    go(page, "Audit trail")
    expect(page.get_by_role("row", name="Looking")).to_contain_text("Note on a break")
    expect(page.locator("#view")).not_to_contain_text("Break closed")
