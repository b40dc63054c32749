"""The report of rounds, against what the wallet itself has seen."""

import pytest

from ops.admin import recovery
from service.domain.player.commands import Confirm, NoteAlreadyClosed, SettleByOtherMeans
from tests.api.lists import all_pages, rows
from tests.api.seamless.books import pay_all
from tests.brands import BrandAccount, with_brands
from tests.faulty_wallet.server import WalletFault
from tests.saved import redis_backup
from tests.seamless import SeamlessAccount
from tests.world import Api, ok, refusal

ROUNDS = "/v1/reports/rounds"


def listed(world, **query):
    """Every page, two rounds at a time."""
    world.casino.runner.catch_up()
    return all_pages(world.operator, ROUNDS, limit=2, **query)


@pytest.mark.on_both_databases
def test_each_debit_is_listed_with_how_it_closed(world, wallet, player, clock):
    def stands():
        newest = listed(world)[0]
        clock.advance(seconds=1)
        return tuple(newest[name] for name in ("status", "closing", "closing_amount", "code"))

    start = clock()
    ok(player.bet(30, player.lucky_seed()))
    assert stands() == ("playing", None, None, None)
    hand = ok(player.cash_out())["hand"]
    [paid] = listed(world)
    assert paid == {
        "id": hand["debit"],
        "requested_at": start,
        "closed_at": clock(),
        "status": "closed",
        "player": "brand:42",
        "session": "sitting-brand:42",
        "table": "ruby",
        "hand": 1,
        "stake": 30,
        "outcome": "cashed_out",
        "code": None,
        "closing": "credit",
        "closing_id": paid["closing_id"],
        "closing_amount": hand["payout"],
        "free": None,
        "brand": "main",
        "currency": "EUR",
        "decimals": 2,
    }
    wallet.accounts.balances[player.id] = 0
    assert refusal(player.bet()) == (409, "insufficient_funds")
    assert stands() == ("refused", None, None, "insufficient_funds")

    wallet.accounts.balances[player.id] = 100
    wallet.fail(WalletFault.DOWN, "debit")
    wallet.fail(WalletFault.DOWN, "rollback")
    assert refusal(player.bet()) == (409, "wallet_unavailable")
    assert stands() == ("owed", "rollback", 15, "wallet_unavailable")
    owed = player.now["wallet"]["pending"]["id"]
    ok(world.ops.post(f"{player.path}/wallet/settle", id=owed, reason="refunded by hand"))
    assert stands() == ("settled_by_other_means", "rollback", 15, "wallet_unavailable")
    assert [each["closing_id"] for each in listed(world)] == [owed, None, paid["closing_id"]]

    assert listed(world, id=paid["id"]) == listed(world, to="2026-03-04T12:00:01Z") == [paid]
    assert listed(world, id=paid["closing_id"]) == listed(world, **{"from": "2026-03-05"}) == []
    *_, row = rows(world.auditor.get(ROUNDS, format="csv"))
    assert (row["id"], row["stake"], row["currency"]) == (paid["id"], "0.30", "EUR")
    assert (row["closing"], row["closing_amount"]) == ("credit", f"{hand['payout'] / 100:.2f}")


@pytest.mark.on_both_databases
def test_a_round_shows_the_last_word_on_its_credit_however_the_log_was_batched(
    world, wallet, player
):
    def then(command):
        world.casino.players.execute(player.id, command, "system:wallet")
        world.clock.advance(seconds=1)
        return listed(world)[0]["status"]

    wallet.fail(WalletFault.DOWN, "credit")
    player.play()
    credit = listed(world)[0]["closing_id"]
    assert then(NoteAlreadyClosed(credit)) == "already_closed"
    assert then(SettleByOtherMeans(credit, "paid by hand")) == "settled_by_other_means"
    assert then(Confirm(credit, 0)) == "confirmed_late"
    player.play()
    credit = listed(world)[0]["closing_id"]
    assert then(SettleByOtherMeans(credit, "paid by hand")) == "settled_by_other_means"
    assert then(NoteAlreadyClosed(credit)) == "settled_by_other_means"
    one_at_a_time = listed(world)
    world.casino.rebuilder.rebuild()
    assert listed(world) == one_at_a_time


def test_a_list_that_lags_is_refused_so_that_no_debit_is_taken_for_lost(world, player, clock):
    debit, start = player.play()["debit"], clock()
    clock.advance(seconds=30)
    assert ok(world.operator.get(ROUNDS, id=debit)) == {"items": [], "next": None, "as_of": start}
    clock.advance(seconds=1)
    assert refusal(world.operator.get(ROUNDS, id=debit)) == (503, "index_incomplete")


@pytest.mark.on_both_databases
def test_rounds_that_a_restore_lost_are_listed_apart(world, player, clock):
    kept, go_back, lost = player.play()["debit"], redis_backup(world.connection), []
    for account in (player, SeamlessAccount(world, "cy"), player):
        clock.advance(seconds=1)
        lost.insert(0, account.play()["debit"])
    before = listed(world)
    go_back()
    recovery.restore(world.another_process(), "a drill", ignore_database=True)
    world.sign_in_again()
    assert [each["id"] for each in before] == [*lost, kept]
    assert (listed(world, lost="true"), listed(world)) == (before[:3], before[3:])
    assert listed(world, lost="true", id=lost[1]) == [before[1]]
    assert listed(world, lost="true", to=before[1]["requested_at"]) == [before[2]]


@pytest.mark.on_both_databases
def test_a_round_is_found_by_any_of_its_ids_in_any_spelling(world, wallet, player):
    def find(call_id):
        found = ok(world.operator.get(f"/v1/rounds/{call_id}"))
        return found.pop("replay_url") is not None, found

    wallet.fail(WalletFault.BAD_GATEWAY, "debit", times=1)
    player.bet()
    pay_all(world)
    player.play()
    paid, returned = listed(world)
    for each, has_link in ((paid, True), (returned, False)):
        ids = (each["id"], each["closing_id"], each["closing_id"].upper().replace("-", ""))
        assert [*map(find, ids)] == [(has_link, each)] * 3
    assert refusal(world.operator.get("/v1/rounds/other")) == (404, "round_not_found")


@pytest.mark.on_both_databases
def test_a_replay_url_opens_its_one_hand_with_no_key_for_90_days(world, clock):
    def follow(link):
        return world.anyone.post("/v1/replay/link", link=link)

    player = BrandAccount(with_brands(world))
    debit = ok(player.bet())["hand"]["debit"]
    ok(world.ops.post(f"{player.path}/hands/1/void", reason="a secret of staff"))
    world.casino.runner.catch_up()
    url = ok(world.operator.get(f"/v1/rounds/{debit}"))["replay_url"]
    link = url.removeprefix("http://localhost/replay#link=")
    assert ok(follow(link))["proof"] is None
    world.run_workers()
    opened = follow(link)
    assert opened.json == {
        "hand": ok(player.get("/hands/1")),
        "proof": ok(player.get("/hands/1/proof")),
    }
    assert "a secret of staff" not in opened.text
    assert refusal(Api(world.app, link).get(player.path)) == (401, "unauthorized")
    clock.advance(days=90, milliseconds=-1)
    ok(follow(link))
    clock.advance(milliseconds=1)
    answers = [follow(each) for each in (link, link[1:], player.token)]
    assert [*map(refusal, answers)] == [(404, "link_not_found")] * 3
