"""A hand in one command: the events of single moves, under one key, for any source of funds."""

from functools import partial

import pytest
from msgspec.structs import replace

from ops.audit.exports import export_store
from ops.audit.verification import verify_export
from service.log.envelope import history_of
from tests.api.seamless.books import assert_settled, kinds_of_call
from tests.api.seamless.test_faults import UNAVAILABLE, Killed
from tests.api.seamless.test_free_rounds import bet_free, grant, left
from tests.brands import UK, BrandAccount, with_brands
from tests.faulty_wallet.server import WalletFault
from tests.seamless import START
from tests.world import ok, refusal


def body_for(player, client_seed=None, **target):
    seeds = {"client_seed": client_seed or player.lucky_seed()}
    bet = {"table": "ruby", "stake": 15, "commitment": player.state.seed.commitment}
    return bet | seeds | {"cash_out_at": target}


def commands_after(player, seq):
    """The types of the events of each command since."""
    found = {}
    for entry in player.world.casino.log.follow(history_of(player.id), seq):
        found.setdefault(entry.record.command, []).append(entry.record.type)
    return [" ".join(types) for types in found.values()]


def test_a_hand_from_a_stack_is_one_append(world):
    ada = world.seat()
    seq = ada.state.head.seq
    played = ok(ada.post("/hands", **body_for(ada, row=4)))
    hand = played["hand"]
    assert commands_after(ada, seq) == [
        "BetPlaced RowDealt RowDealt RowDealt CashedOut HandSettled SeedCommitted"
    ]
    assert (hand["outcome"], hand["payout"]) == ("cashed_out", hand["rows"][-1]["payout"])
    assert (played["player"]["hand"], played["player"]["stack"]) == (None, 1985 + hand["payout"])


def test_a_seamless_hand_is_one_append_for_each_call_to_the_wallet_and_one_before(world, player):
    seq = player.state.head.seq
    played = ok(player.post("/hands", **body_for(player, row=3)))
    assert commands_after(player, seq) == [
        "BetRequested",
        "SeamlessBetPlaced RowDealt RowDealt CashedOut SeamlessHandSettled SeedCommitted",
        "WalletConfirmed",
    ]
    balance = START - 15 + played["hand"]["payout"]
    assert played["player"]["wallet"] == {"balance": balance, "pending": None}
    assert_settled(world, player)


def test_a_free_round_is_played_in_one_command(world, player):
    ok(grant(world, player.id))
    hand = ok(bet_free(player, cash_out_at={"row": 5}))["hand"]
    assert (hand["free"], len(hand["rows"]), left(player)) == ("welcome", 4, [1])
    assert player.balance == START + hand["payout"]


def test_every_target_gives_a_log_that_verifies_and_is_counted_once(world, player, tmp_path):
    ada, outcomes = world.seat(), set()
    for account in (ada, player):
        falls = account.seed_for(lambda tower: tower.rows[-1].fell and len(tower.rows) > 2)
        outcomes.add(
            ok(account.post("/hands", **body_for(account, falls, row=8)))["hand"]["outcome"]
        )
        for target in ({"row": 2}, {"row": 8}, {"payout": 20}, {"row": 3, "payout": 10**12}):
            ok(account.post("/hands", **body_for(account, **target)))
    assert outcomes == {"misfortune"}
    world.run_workers()
    export_store(world.casino, tmp_path / "out")
    report = verify_export(tmp_path / "out", world.credentials["log_key"])
    assert (report.faults, report.concerns) == ([], [])
    for account in (ada, player):
        hands = ok(account.get("/hands"))["items"]
        assert [hand["verification"] for hand in hands] == ["verified"] * 5


@pytest.mark.parametrize("seamless", [False, True])
def test_one_key_covers_the_whole_hand(world, player, seamless):
    account = player if seamless else world.seat()
    body = body_for(account, row=8)
    first = ok(account.post("/hands", "k", **body))
    ok(account.bet())
    before = world.whole_log()
    again = account.post("/hands", "k", **body)
    assert (again.status_code, again.headers["Idempotent-Replayed"]) == (201, "true")
    assert (again.json["hand"], again.json["receipt"]) == (first["hand"], first["receipt"])
    another = account.post("/hands", "k", **body | {"cash_out_at": {"row": 7}})
    assert (refusal(another), world.whole_log()) == ((422, "idempotency_key_reused"), before)


@pytest.mark.parametrize("step", range(1, 6))
def test_a_killed_process_leaves_a_whole_hand_or_none(world, player, monkeypatch, step):
    """The steps are: request, debit, hand, credit and confirm."""
    body, steps = body_for(player, row=4), iter(range(1, 99))

    def run_and_die(run, *args):
        result = run(*args)
        if next(steps) == step:
            raise Killed
        return result

    players, client = world.casino.players, world.casino.wallets.client()
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(players, "execute", partial(run_and_die, players.execute))
        patch.setattr(client, "send", partial(run_and_die, client.send))
        player.post("/hands", "k", **body)
    was_dealt = step >= 3
    retried = player.post("/hands", "k", **body)
    assert refusal(retried) == ((201, None) if was_dealt else (503, "bet_pending"))
    assert_settled(world, player)
    retried = player.post("/hands", "k", **body)
    assert refusal(retried) == ((201, None) if was_dealt else UNAVAILABLE)
    rows = [len(hand["rows"]) for hand in ok(player.get("/hands"))["items"]]
    assert rows == ([3] if was_dealt else [])


def test_a_credit_that_fails_is_owed_as_after_any_hand(world, player, wallet):
    wallet.fail(WalletFault.DOWN, "credit")
    played = ok(player.post("/hands", **body_for(player, row=2)))
    pending = played["player"]["wallet"]["pending"]
    assert (pending["type"], pending["amount"]) == ("credit", played["hand"]["payout"])
    assert_settled(world, player)


def test_a_brand_may_forbid_it_and_the_wallet_is_then_not_asked(world):
    player = BrandAccount(with_brands(world, replace(UK, auto_cash_out=False)))
    before = world.whole_log()
    assert refusal(player.post("/hands", **body_for(player, row=8))) == (409, "no_auto_cash_out")
    assert (world.whole_log(), kinds_of_call(world)) == (before, [])
    ok(player.bet())


def test_a_target_that_names_no_row_or_payout_is_refused(player):
    wrong = [{}, None, 4, [], {"row": 1}, {"row": 9}, {"row": "4"}, {"payout": 0}, {"points": 3}]
    body = body_for(player, "seed")
    answers = [player.post("/hands", **body | {"cash_out_at": target}) for target in wrong]
    assert {refusal(answer) for answer in answers} == {(422, "invalid_value")}
