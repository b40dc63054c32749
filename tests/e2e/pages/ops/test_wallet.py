from playwright.sync_api import expect

from tests.e2e.pages.looks import button
from tests.e2e.pages.ops.desks import confirm, find, region, sign_in
from tests.e2e.pages.serving import served
from tests.faulty_wallet.server import WalletFault
from tests.seamless import SeamlessAccount, seamless_world
from tests.world import ok


def test_what_a_wallet_is_owed_is_shown_sent_again_and_settled(connection, tmp_path, clock, page):
    with seamless_world(connection, tmp_path, clock) as world, served(world.app) as world.url:
        player = SeamlessAccount(world)
        ok(player.bet(150, player.lucky_seed()))
        world.wallet.fail(WalletFault.DOWN, "credit", times=100)
        owed = f"{ok(player.cash_out())['hand']['payout'] / 100:.2f}"
        sign_in(page, world)
        expect(region(page, "Liability")).to_contain_text(f"on its way to wallets{owed}")
        find(page, player.id)
        account = region(page, f"Player {player.id}")
        expect(account).to_contain_text(f"has not confirmed the credit of {owed} EUR for hand 1")
        button(page, "Send again").click()
        expect(page.get_by_role("log")).to_contain_text("The credit is still owed.")
        button(page, "settled by other means").click()
        confirm(page, "Paid by hand")
        expect(account).not_to_contain_text("has not confirmed")
        assert player.now["wallet"]["pending"] is None
