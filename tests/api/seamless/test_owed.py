"""What ops sees of money that is owed to a wallet, and what it can do."""

import pytest

from ops.audit.exports import export_store
from ops.audit.verification import verify_export
from ops.terminal.report_text import report_text
from service.adapters.redis.keys import keys_of
from service.adapters.redis.reindex import Reindex
from service.app.rebuild import rebuild_shards
from service.domain.money import Money
from tests.api.lists import rows
from tests.api.seamless.books import assert_settled, breaks_of, deliver_all, kinds_of_call
from tests.faulty_wallet.server import WalletFault
from tests.seamless import START
from tests.world import ok, refusal


@pytest.fixture
def owed(player, wallet):
    """The credit of a hand that ended while the wallet was down."""
    wallet.fail(WalletFault.DOWN, "credit")
    player.play(1500, stop_at=2, client_seed=player.seed_for(lambda tower: tower.rows[0].payout))
    return player.now["wallet"]["pending"]


def gauges(world):
    lines = world.auditor.get("/metrics").text.splitlines()
    pairs = (line.split() for line in lines if line.startswith("fortunes_tower_wallet_"))
    return {name.removeprefix("fortunes_tower_wallet_"): float(value) for name, value in pairs}


def settle(world, player, owed):
    return world.ops.post(f"{player.path}/wallet/settle", id=owed["id"], reason="by bank")


def test_a_rebuild_that_is_under_way_hides_no_debt(world, player, owed):
    world.clock.advance(minutes=2)
    world.run_workers()
    (found,) = breaks_of(world)
    assert player.shard != 0
    Reindex(world.connection, player.shard)
    world.connection.call("DEL", keys_of(player.shard).owed)
    assert refusal(world.auditor.get("/v1/reports/owed")) == (503, "index_incomplete")
    assert (breaks_of(world), gauges(world)) == ([found], {})
    assert "fortunes_tower_database_up 1" in world.auditor.get("/metrics").text


@pytest.mark.on_both
def test_what_is_owed_for_over_a_minute_is_a_break_until_it_is_delivered(world, player, owed):
    world.clock.advance(seconds=60)
    assert breaks_of(world) == []
    world.clock.advance(seconds=1)
    listed = owed | {"player": player.id, "seconds": 61}
    assert ok(world.auditor.get("/v1/reports/owed")) == {"items": [listed], "next": None}
    assert gauges(world) == {"owed": owed["amount"] / 100, "owed_calls": 1, "owed_seconds": 61}
    (found,) = breaks_of(world)
    assert (found["kind"], found["amount"]) == ("wallet_overdue", owed["amount"])
    assert f"{owed['amount'] / 100:.2f} EUR" in found["detail"]

    assert rebuild_shards(world.casino) == []
    world.run_workers()
    report = ok(world.ops.get("/v1/reports/reconciliation"))
    assert (report["status"], report["breaks"]) == ("breaks", [found])
    assert report["totals"]["owed_to_wallets"] == report["totals"]["closing"] == owed["amount"]
    ok(world.ops.post(f"/v1/reports/breaks/{found['id']}/close", reason="seen"))
    assert len(breaks_of(world)) == 1

    assert_settled(world, player)
    assert gauges(world) == {"owed": 0, "owed_calls": 0, "owed_seconds": 0}


def test_reconcile_and_verify_show_what_is_owed_apart_from_open_hands(world, owed, tmp_path):
    world.run_workers()
    text = report_text(ok(world.ops.get("/v1/reports/reconciliation")), Money("EUR", 2))
    assert f"in open hands 0.00 due to wallets {owed['amount'] / 100:.2f}" in " ".join(text.split())
    export_store(world.casino, tmp_path / "export")
    report = verify_export(tmp_path / "export", world.credentials["log_key"])
    assert [(each.kind, each.count) for each in report.unvouched] == [("owed_to_wallets", 1)]


def test_ops_retries_and_is_told_what_the_wallet_answered(world, player, wallet, owed):
    path = f"{player.path}/wallet/retry"
    failed = world.ops.post(path, id=owed["id"])
    assert (refusal(failed), "503" in failed.json["detail"]) == ((409, "wallet_unavailable"), True)
    wallet.heal()
    shown = ok(world.ops.post(path, id=owed["id"].upper()))["player"]["wallet"]
    assert shown == {"balance": START - 1500 + owed["amount"], "pending": None}
    assert refusal(world.ops.post(path, id=owed["id"])) == (409, "not_owed")


def test_settling_by_other_means_stops_the_delivery_and_lets_the_player_bet(world, player, owed):
    ok(settle(world, player, owed))
    deliver_all(world)
    assert (kinds_of_call(world), breaks_of(world)) == (["debit", "credit"], [])
    assert ok(world.ops.get("/v1/audit/actions"))["items"][0]["type"] == "SettledByOtherMeans"
    ok(player.bet())


@pytest.mark.parametrize("closed_by_hand", [False, True])
def test_an_answer_after_that_is_a_break_until_ops_closes_it(world, player, owed, closed_by_hand):
    if closed_by_hand:
        world.wallet.accounts.closed[owed["debit"]] = "by hand"
    world.wallet.meanwhile = lambda *_: ok(settle(world, player, owed))
    deliver_all(world)
    (found,) = breaks_of(world)
    assert (found["kind"], found["amount"]) == ("wallet_answered_late", owed["amount"])
    ok(world.ops.post(f"/v1/reports/breaks/{found['id']}/close", reason="taken back"))
    assert (breaks_of(world), ok(world.ops.get("/v1/audit/findings"))["items"]) == ([], [])


def test_already_closed_is_a_break_at_once_and_is_not_sent_again(world, player, wallet):
    wallet.accounts.closed[ok(player.bet())["hand"]["debit"]] = "another"
    pending = ok(player.cash_out())["player"]["wallet"]["pending"]
    assert [each["kind"] for each in breaks_of(world)] == ["wallet_already_closed"]
    deliver_all(world)
    assert (pending["already_closed"], kinds_of_call(world)) == (True, ["debit", "credit"])
    assert [each["kind"] for each in breaks_of(world)] == ["wallet_already_closed"]
    ok(settle(world, player, pending))
    assert breaks_of(world) == []


def test_the_statement_shows_what_moved_in_the_wallet_under_each_calls_id(world, player, wallet):
    wallet.fail(WalletFault.LOST, "debit", times=1)
    player.bet(30)
    deliver_all(world)
    payout = player.play(45, stop_at=2)["payout"]
    world.run_workers()
    statement, ids = ok(player.get("/statement")), [body["id"] for _, body in wallet.calls]
    assert [(x["type"], x["amount"], x["in_play"], x["reference"]) for x in statement["items"]] == [
        ("BetFailed", -30, 30, ids[0]),
        ("WalletConfirmed", 30, 0, ids[1]),
        ("SeamlessBetPlaced", -45, 45, ids[2]),
        ("SeamlessHandSettled", 0, payout, ids[2]),
        ("WalletConfirmed", payout, 0, ids[3]),
    ]
    assert (statement["totals"]["wallet_net"], statement["closing"]) == (45 - payout, 0)
    sheet = rows(world.ops.get("/v1/reports/totals", format="csv"))
    assert sheet[0]["wallet_net"] == f"{(45 - payout) / 100:.2f}"
    (listed,) = ok(world.ops.get("/v1/reports/hands", player=player.id))["items"]
    assert (listed["stake"], listed["payout"]) == (45, payout)
