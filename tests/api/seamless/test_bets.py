"""Seamless play while the wallet works: what it is sent, and what the player is told."""

from service.domain.game.shuffle import commitment_to
from tests.seamless import START
from tests.world import ok, refusal


def test_a_hand_is_one_debit_and_one_credit(player, wallet):
    placed = ok(player.bet(30))
    assert placed["player"]["wallet"] == {"balance": START - 30, "pending": None}
    ended = ok(player.cash_out())
    hand, common = ended["hand"], {"player": "brand:42", "session": "sitting-brand:42"}
    common |= {"brand": "main", "currency": "EUR", "decimals": 2, "table": "ruby", "hand": 1}
    closing = {
        "type": "credit",
        "debit": hand["debit"],
        "amount": hand["payout"],
        "outcome": "cashed_out",
    }
    assert wallet.calls == [
        ("debit", common | {"type": "debit", "id": hand["debit"], "amount": 30}),
        ("credit", common | closing | {"id": wallet.accounts.closed[hand["debit"]]}),
    ]
    assert player.balance == START - 30 + hand["payout"]
    assert ended["player"]["wallet"] == {"balance": player.balance, "pending": None}
    assert (ended["player"]["purse"], ended["player"]["stack"], hand["stack_after"]) == (0, 0, 0)


def test_a_lost_hand_sends_a_credit_of_nothing(player, wallet):
    player.play(client_seed=player.seed_for(lambda tower: len(tower.rows) == 2))
    call, body = wallet.calls[-1]
    assert (call, body["amount"], body["outcome"]) == ("credit", 0, "misfortune")


def test_a_credit_carries_its_debits_session_and_an_operators_bet_has_none(world, player, wallet):
    ok(player.bet())
    player.renew_token("later")
    ok(player.cash_out())
    ok(world.operator.post(f"{player.path}/hands", **player.bet_body()))
    ok(player.cash_out())
    assert [body["session"] for _, body in wallet.calls] == ["sitting-brand:42"] * 2 + [None] * 2


def test_a_retry_gives_the_same_hand_and_receipt_and_calls_nobody(player, wallet):
    body = player.bet_body()
    first, paid = ok(player.post("/hands", "k", **body)), ok(player.cash_out("c"))
    player.renew_token("relaunched")
    again = player.post("/hands", "k", **body)
    assert (again.status_code, again.headers["Idempotent-Replayed"]) == (201, "true")
    assert (again.json["receipt"], again.json["hand"]["status"]) == (first["receipt"], "settled")
    assert ok(player.post("/hands/1/cash-out", "c", row=2))["receipt"] == paid["receipt"]
    assert len(wallet.calls) == 2


def test_a_retry_while_the_wallet_is_asked_gets_503(player, wallet):
    body, during = player.bet_body(), []
    wallet.meanwhile = lambda *_: during.extend(player.post("/hands", k, **body) for k in "kj")
    ok(player.post("/hands", "k", **body))
    assert list(map(refusal, during)) == [(503, "bet_pending"), (409, "wallet_pending")]
    assert during[1].json["player"]["wallet"]["pending"]["type"] == "debit"


def test_a_refused_bet_reveals_its_seed_is_remembered_and_owes_nothing(player, wallet):
    wallet.accounts.balances[player.id] = 14
    body = player.bet_body()
    failed = player.post("/hands", "k", **body)
    assert refusal(failed) == (409, "insufficient_funds")
    shown, now = failed.json["failed_bet"], failed.json["player"]
    assert (commitment_to(shown["server_seed"]), shown["wallet_code"]) == (
        body["commitment"],
        "too_little",
    )
    assert (now["hands_played"], now["wallet"]["pending"]) == (0, None)
    assert now["commitment"] != body["commitment"]

    wallet.accounts.balances[player.id] = 15
    again = player.post("/hands", "k", **body)
    assert (again.json, again.headers["Idempotent-Replayed"]) == (failed.json, "true")
    assert refusal(player.post("/hands", **body)) == (409, "stale_commitment")
    assert player.play()["number"] == 1
    wallet.accounts.barred.add(player.id)
    assert refusal(player.bet()) == (409, "wallet_refused")
    assert [call for call, _ in wallet.calls] == ["debit", "debit", "credit", "debit"]


def test_an_excluded_player_is_told_neither_to_bet_again_nor_to_withdraw(player, wallet):
    wallet.meanwhile = lambda call, _: (
        call == "debit" and ok(player.post("/self-exclusion", days=1))
    )
    assert player.bet().json["detail"] == (
        "The bet was stopped by `player_excluded` while the wallet was asked. No hand was dealt."
        " Any stake that the wallet took is returned. Any further bet needs the new commitment."
    )
    until = player.now["excluded_until"]
    assert player.bet().json["detail"] == f"The player is self-excluded until {until}."


def test_a_hand_after_a_failed_bet_is_read_back_traced_and_verified(world, player, wallet):
    wallet.accounts.barred.add(player.id)
    player.bet()
    wallet.accounts.barred.clear()
    hand = player.play(stop_at=2)
    player.play()
    world.run_workers()
    assert ok(player.get("/hands/1")) == hand | {"verification": "verified"}
    trace = ok(player.get("/hands/1/trace"))
    actions = ["commit", "request", "bet", "deal", "cash_out", "settle"]
    assert [(step["action"], step["stack_after"]) for step in trace["steps"]] == [
        (a, 0) for a in actions
    ]
    assert trace["mismatch"] is None
    assert ok(world.auditor.get("/v1/audit/findings"))["items"] == []


def test_the_balance_can_be_asked_for_and_is_logged_only_when_it_changed(world, player, wallet):
    first = ok(player.post("/wallet/balance"))
    assert ok(player.post("/wallet/balance")) == first
    wallet.accounts.balances[player.id] += 500
    ok(player.post("/wallet/balance"))
    assert (first["player"]["wallet"]["balance"], player.now["wallet"]["balance"]) == (
        START,
        START + 500,
    )
    asked = {"player": player.id, "session": "sitting-brand:42", "currency": "EUR", "decimals": 2}
    assert wallet.calls == [("balance", asked | {"type": "balance", "brand": "main"})] * 3
    assert refusal(world.open().post("/wallet/balance")) == (409, "wrong_wallet")


def test_a_player_with_a_purse_never_meets_the_wallet(world, wallet):
    ada = world.seat()
    ok(
        ada.post(
            "/hands", table="ruby", stake=15, client_seed="x", commitment=ada.now["commitment"]
        )
    )
    assert (ok(ada.cash_out())["player"]["wallet"], wallet.calls) == (None, [])
