from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.e2e.pages.looks import button
from tests.e2e.pages.ops.desks import confirm, find, go, match, region, sign_in
from tests.e2e.pages.serving import served
from tests.faulty_wallet.server import WalletFault
from tests.seamless import SeamlessAccount, seamless_world
from tests.world import ok


@pytest.fixture
def world(connection, tmp_path, clock):
    with seamless_world(connection, tmp_path, clock) as world, served(world.app) as world.url:
        yield world


def test_what_a_wallet_is_owed_is_shown_sent_again_and_settled(world, page):
    player = SeamlessAccount(world)
    ok(player.bet(150, player.lucky_seed()))
    world.wallet.fail(WalletFault.DOWN, "credit", times=100)
    owed = f"{ok(player.cash_out())['hand']['payout'] / 100:.2f}"
    world.clock.advance(minutes=3)
    sign_in(page, world)
    expect(region(page, "Liability")).to_contain_text(f"on its way to wallets{owed}")
    go(page, "Rounds")
    expect(region(page, "Owed to wallets, oldest first")).to_contain_text(
        f"3 minutes{player.id}Credit{owed} EUR"
    )
    find(page, player.id)
    account = region(page, f"Player {player.id}")
    expect(account).to_contain_text(f"has not confirmed the credit of {owed} EUR for hand 1")
    expect(button(page, "Acknowledge the break")).to_have_text("Acknowledge")
    button(page, f"Close the account {player.id}").click()
    page.get_by_label("Reason").fill("Asked to")
    button(page, "Confirm").click()
    expect(page.get_by_role("dialog")).to_contain_text("Close the account once it has.")
    button(page, "Cancel").click()
    calls = len(world.wallet.calls)
    button(page, "Send again").evaluate("(button) => [button.click(), button.click()]")
    expect(account).to_contain_text("The credit is still owed.")
    assert len(world.wallet.calls) == calls + 1
    button(page, "settled by other means").click()
    confirm(page, "Paid by hand")
    expect(page.locator("main")).not_to_contain_text("still owed")
    assert player.now["wallet"]["pending"] is None


def test_a_failed_bet_leads_to_its_round_and_any_id_finds_one(world, page):
    player = SeamlessAccount(world)
    world.wallet.fail(WalletFault.DOWN, "debit", times=100)
    player.bet()
    world.wallet.heal()
    world.clock.advance(seconds=5)
    world.run_workers()
    player.play(client_seed=player.lucky_seed(), stop_at=2)
    (credit,) = (body["id"] for call, body in world.wallet.calls if call == "credit")
    sign_in(page, world, **{"from": "2020-01-01", "to": "2020-01-01"})
    find(page, player.id)
    page.get_by_role("row", name="Bet failed").get_by_role("link").click()
    expect(region(page, "Round")).to_contain_text("HandNone: wallet unavailable")
    find(page, credit.upper())
    expect(region(page, "Round")).to_contain_text(credit)
    find(page, str(uuid4()))
    expect(page.locator("#view")).to_contain_text("no debit, credit or rollback has this id")


def test_a_wallets_file_is_matched_and_its_lost_calls_are_booked(world, page):
    player, day = SeamlessAccount(world), world.clock()[:10]
    rows = [f"{day},{uuid4()},{player.id},{call}" for call in ("debit,1.50", "Gewinn,4")]
    sign_in(page, world, view="statements")
    page.get_by_label("The file is from").select_option("wallet")
    match(page, "\n".join(["date,id,player,type,amount", *rows]))
    expect(page.locator("#view")).to_contain_text("known one. Say below how to read the file.")
    page.get_by_label("“Gewinn” means").select_option("credit")
    button(page, "Read it this way").click()
    button(page, "Book the lost calls").click()
    expect(page.get_by_role("dialog")).to_contain_text("2 calls, by which the wallet took")
    confirm(page, "Lost in the restore")
    expect(page.locator("#view")).to_contain_text("The statement matches the log")
    world.run_workers()
    assert ok(world.ops.get("/v1/reports/reconciliation"))["totals"]["wallet_net"] == -250


def test_ops_books_a_chargeback_and_a_deposit_that_was_not_allowed(world, page):
    ok(world.seat(gold=3000).post("/self-exclusion", days=1))
    sign_in(page, world, view="player", id="ada")
    for what, amount, notice in (
        ("chargeback", "100", "The player owes 70.00 EUR."),
        ("deposit", "80,00", "10.00 EUR of the purse is to be returned"),
    ):
        button(page, f"Book a {what}").click()
        page.get_by_label("Amount in EUR").fill(amount)
        page.get_by_label("reference").fill("bank-1")
        confirm(page, "Per the statement")
        expect(region(page, "Player ada")).to_contain_text(notice)
