"""What ops sees of money that is owed to a wallet, and what it can do."""

from itertools import count, islice

import pytest
from msgspec.structs import replace

from ops.audit.exports import export_store
from ops.audit.verification import verify_export
from ops.terminal.report_text import report_text
from service.domain.events.house import SeedKeyRetired
from service.domain.house.decide import Enact
from service.domain.markets import Selection
from service.log.envelope import history_of
from service.recovery.keys import next_seed_key
from service.store.redis.keys import keys_of
from service.store.redis.reindex import Reindex
from tests.api.lists import all_pages, rows
from tests.api.seamless.books import assert_settled, breaks_of, deliver_all, kinds_of_call
from tests.brands import BrandAccount, with_brands
from tests.faulty_wallet.server import WalletFault
from tests.seamless import START, SeamlessAccount
from tests.world import ok, refusal


@pytest.fixture
def owed(player, wallet):
    """The credit of a hand that ended while the wallet was down."""
    wallet.fail(WalletFault.DOWN, "credit")
    player.play(1500, stop_at=2, client_seed=player.seed_for(lambda tower: tower.rows[0].payout))
    return player.now["wallet"]["pending"]


def gauges(world):
    lines = world.auditor.get("/metrics").text.splitlines()
    unlabelled = (line.replace('{brand="main",currency="EUR"}', "") for line in lines)
    pairs = (line.split() for line in unlabelled if line.startswith("fortunes_tower_wallet_"))
    return {name.removeprefix("fortunes_tower_wallet_"): float(value) for name, value in pairs}


def settle(world, player, owed):
    return world.ops.post(f"{player.path}/wallet/settle", id=owed["id"], reason="by bank")


def test_a_report_counts_every_overdue_credit_and_reads_only_the_newest(world, wallet):
    with_brands(world)
    wallet.fail(WalletFault.DOWN, "credit")
    for player in [*(SeamlessAccount(world, name) for name in "abcde"), BrandAccount(world)]:
        world.clock.advance(milliseconds=player.id != "e")  # d and e fall due together
        ok(player.bet())
        ok(player.cash_out())
    world.clock.advance(minutes=2)

    def read(brand):
        found, left_out = world.casino.breaks.wallet.find(Selection(brand), most=2)
        counted = world.casino.standing(brand).open_by_kind
        return sorted(each.player for each in found), left_out, counted

    assert read(None) == (["d", "e", "uk:42"], 3, {"wallet_overdue": 6})
    assert read("main") == (["c", "d", "e"], 2, {"wallet_overdue": 5})
    assert read("uk") == (["uk:42"], 0, {"wallet_overdue": 1})
    whole = ok(world.ops.get("/v1/reports/breaks"))["items"]
    assert (len(whole), all_pages(world.ops, "/v1/reports/breaks", limit=1)) == (6, whole)
    for after in ("0001-01-01T00:00:00.000Z", "9999-12-31T23:59:59.999Z", "x"):
        ok(world.ops.get("/v1/reports/breaks", after=after))


def test_a_rebuild_that_is_under_way_hides_no_debt(world, player, owed):
    world.clock.advance(minutes=2)
    world.run_workers()
    (found,) = breaks_of(world)
    assert player.shard != 0
    Reindex(world.casino.log.streams, player.shard)
    world.connection.call("DEL", keys_of(player.shard).owed)
    assert refusal(world.auditor.get("/v1/reports/owed")) == (503, "index_incomplete")
    assert (breaks_of(world), gauges(world)) == ([found], {})
    assert "fortunes_tower_database_up 1" in world.auditor.get("/metrics").text


def test_what_is_owed_for_over_a_minute_is_a_break_until_it_is_delivered(world, player, owed):
    world.clock.advance(seconds=60)
    assert breaks_of(world) == []
    world.clock.advance(seconds=1)
    market = {"brand": "main", "currency": "EUR", "decimals": 2}
    listed = owed | market | {"player": player.id, "seconds": 61}
    assert ok(world.auditor.get("/v1/reports/owed")) == {"items": [listed], "next": None}
    assert gauges(world) == {"owed": owed["amount"] / 100, "owed_calls": 1, "owed_seconds": 61}
    (found,) = breaks_of(world)
    assert (found["kind"], found["amount"]) == ("wallet_overdue", owed["amount"])
    assert f"{owed['amount'] / 100:.2f} EUR" in found["detail"]

    assert world.casino.rebuilder.rebuild() == []
    world.run_workers()
    report = ok(world.ops.get("/v1/reports/reconciliation"))
    assert (report["status"], report["breaks"]) == ("breaks", [found])
    assert report["totals"]["owed_to_wallets"] == report["totals"]["closing"] == owed["amount"]
    ok(world.ops.post(f"/v1/reports/breaks/{found['id']}/close", reason="seen"))
    assert len(breaks_of(world)) == 1

    assert_settled(world, player)
    assert gauges(world) == {"owed": 0, "owed_calls": 0, "owed_seconds": 0}


def test_pages_list_each_debt_once_and_oldest_first_though_some_share_a_time(world, wallet):
    wallet.fail(WalletFault.DOWN, "credit")
    debts, ids = [], (f"brand:{number}" for number in count())
    of_one_shard = (each for each in ids if world.casino.log.keys(history_of(each)).shard == 0)
    for number, player_id in enumerate(islice(of_one_shard, 12)):
        player = SeamlessAccount(world, player_id)
        player.play(stop_at=2)
        debts.append(player.now["wallet"]["pending"])
        world.clock.advance(milliseconds=number % 2)
    pages = [ok(world.auditor.get("/v1/reports/owed", limit=3))]
    while after := pages[-1]["next"]:
        pages.append(ok(world.auditor.get("/v1/reports/owed", limit=3, after=after)))
    in_order = sorted(debts, key=lambda each: (each["since"], each["id"]))
    assert [each["id"] for page in pages for each in page["items"]] == [e["id"] for e in in_order]
    assert ok(world.auditor.get("/v1/reports/owed", after="no cursor"))["items"] == []


def leave_bet_open(world, player, monkeypatch):
    """The API dies just after the wallet has taken the stake."""
    send = world.casino.wallets.client().send

    def send_and_die(*call):
        send(*call)
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(world.casino.wallets.client(), "send", send_and_die)
        player.bet(1500)


@pytest.mark.parametrize("way_out", ["put back", "retired"])
def test_a_stake_whose_seed_key_is_missing_is_a_break_that_names_the_way_out(
    world, player, monkeypatch, way_out
):
    vault, house, dealt = world.casino.vault, world.casino.house, SeamlessAccount(world, "dealt")
    ok(dealt.bet(30))
    leave_bet_open(world, player, monkeypatch)
    (key,) = house.current().seed_keys
    house.execute(Enact((next_seed_key(vault, house.current()),)), "system:keys")
    whole = vault.load()
    vault.save(replace(whole, seed_keys=whole.seed_keys[1:]))
    world.restart()
    deliver_all(world)
    found = breaks_of(world)
    assert [(each["kind"], each["player"], each["amount"]) for each in found] == [
        ("stake_held", player.id, 1500),
        ("stake_held", dealt.id, 30),
    ]
    assert all(f"`keys retire {key} --lost`" in each["detail"] for each in found)

    if way_out == "put back":
        vault.save(whole)
    else:
        world.casino.house.execute(Enact((SeedKeyRetired(key, True, "lost"),)), "system:keys")
    deliver_all(world)
    assert (breaks_of(world), player.balance) == ([], START)
    world.casino.wallets.client().close()


def test_a_bet_that_no_worker_fails_is_a_break_after_a_minute(world, player, monkeypatch):
    leave_bet_open(world, player, monkeypatch)
    world.clock.advance(seconds=70)
    assert breaks_of(world) == []
    world.clock.advance(seconds=1)
    assert [(each["kind"], each["amount"]) for each in breaks_of(world)] == [("stake_held", 1500)]
    assert_settled(world, player)


def test_reconcile_and_verify_show_what_is_owed_apart_from_open_hands(world, owed, tmp_path):
    world.run_workers()
    text = report_text(ok(world.ops.get("/v1/reports/reconciliation")))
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
