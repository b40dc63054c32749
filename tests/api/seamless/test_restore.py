"""A restore loses the log's last seconds, which the wallet remembers."""

from msgspec.structs import replace

from ops.admin.recovery import restore
from ops.audit.exports import export_store
from ops.audit.verification import verify_export
from service.domain.player.commands import Bet
from tests.api.seamless.books import breaks_of, deliver_all
from tests.brands import UK, BrandAccount, with_brands
from tests.faulty_wallet.server import WalletFault
from tests.saved import lose_redis
from tests.seamless import SeamlessAccount
from tests.world import ok, refusal


def test_nothing_is_paid_twice_and_the_debits_left_open_are_those_the_log_lacks(world, tmp_path):
    wallet, backup, log_key = world.wallet, tmp_path / "backup", world.credentials["log_key"]
    names = ("owed", "open", "paid", "requested", "played", "forgotten")
    owed, still_open, paid, requested, played, forgotten = (
        SeamlessAccount(world, n) for n in names
    )
    wallet.fail(WalletFault.DOWN, "credit", times=1)
    owed.play()
    ok(still_open.bet())
    ok(paid.bet())
    world.casino.players.execute(requested.id, Bet(**requested.bet_body()), "staff:operator")
    wallet.meanwhile = lambda *_: backup.exists() or export_store(world.casino, backup)
    played.play()  # the backup is taken during its debit

    ok(paid.cash_out())
    deliver_all(world)
    lost_debit = ok(forgotten.bet())["hand"]["debit"]
    before, called = dict(wallet.accounts.balances), len(wallet.calls)
    lose_redis(world.connection)
    restore(world.another_process(), "a fire", backup, ignore_database=True)
    world.sign_in_again()

    deliver_all(world)
    retry = {"id": owed.state.wallet.owed.id}
    assert refusal(world.ops.post(f"{owed.path}/wallet/retry", **retry)) == (409, "deliveries_held")
    assert len(wallet.calls) == called
    ok(world.ops.post("/v1/house/resume", reason="checked"))
    deliver_all(world)

    void = still_open.state.hand.settled.payout
    assert wallet.accounts.balances == before | {"open": before["open"] + void}
    assert wallet.accounts.open_debits == {lost_debit}
    found = {
        debit: ok(world.ops.get("/v1/reports/rounds", id=debit)) for debit in wallet.accounts.taken
    }
    assert [debit for debit, rounds in found.items() if not rounds["items"]] == [lost_debit]
    found = sorted((each["player"], each["kind"]) for each in breaks_of(world))
    assert found == [("paid", "wallet_already_closed"), ("played", "wallet_already_closed")]

    forgotten.renew_token()
    again = forgotten.play()
    assert (again["number"], again["debit"] == lost_debit) == (1, False)
    export_store(world.casino, tmp_path / "out")
    assert verify_export(tmp_path / "out", log_key).faults == []


def test_a_settlement_by_hand_that_was_lost_can_be_recorded_before_the_house_resumes(
    world, player, wallet, tmp_path
):
    wallet.fail(WalletFault.DOWN, "credit", times=1)
    player.play()
    export_store(world.casino, tmp_path / "backup")
    by_hand = {"id": player.state.wallet.owed.id, "reason": "Paid by hand"}
    ok(world.ops.post(f"{player.path}/wallet/settle", **by_hand))
    lose_redis(world.connection)
    restore(world.another_process(), "a fire", tmp_path / "backup", ignore_database=True)
    world.sign_in_again()

    assert [each["id"] for each in ok(world.ops.get("/v1/reports/owed"))["items"]] == [
        by_hand["id"]
    ]
    ok(world.ops.post(f"{player.path}/wallet/settle", **by_hand))
    ok(world.ops.post("/v1/house/resume", reason="checked"))
    deliver_all(world)
    assert by_hand["id"] not in wallet.accounts.closed.values()


def test_a_lost_account_that_excluded_itself_is_opened_again_in_its_brand(world, tmp_path):
    export_store(with_brands(world).casino, tmp_path / "backup")
    with_brands(world, replace(UK, id="lost"))
    accounts = [BrandAccount(world, "mt:1", currency="JPY"), BrandAccount(world, "lost:1")]
    for account in accounts:
        ok(account.post("/permanent-exclusion", reason="for good"))
    world.casino.runner.catch_up()
    lose_redis(world.connection)
    restore(world.another_process(), "a fire", tmp_path / "backup", ignore_database=True)
    world.sign_in_again()
    kept = accounts[0].state
    assert (kept.brand, kept.currency, kept.excluded_permanently) == ("mt", "JPY", True)
    export_store(world.casino, tmp_path / "out")
    assert verify_export(tmp_path / "out", world.credentials["log_key"]).faults == []
