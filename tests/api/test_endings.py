"""Voids by ops, closed accounts and permanent exclusions, through the API and into the books."""

from msgspec.structs import replace

from service.domain.events.house import SeedKeyRetired
from service.domain.house.decide import Enact
from service.recovery.keys import next_seed_key
from tests.seamless import START, SeamlessAccount, seamless_world
from tests.world import ok, refusal


def books(world):
    world.run_workers()
    report = ok(world.ops.get("/v1/reports/reconciliation"))
    assert (report["status"], report["findings"]) == ("balanced", 0)
    return report["totals"]


def test_a_void_is_paid_once_and_shows_in_the_trace_the_books_and_the_trail(world):
    ada = world.seat()
    payout = max(15, ok(ada.bet())["hand"]["rows"][0]["payout"])
    path = f"{ada.path}/hands/1/void"
    hand = ok(world.ops.post(path, "once", reason="stuck"))["hand"]
    assert (hand["outcome"], hand["payout"], hand["ended_by"]) == ("void", payout, "staff:ops")
    assert ok(world.ops.post(path, "once", reason="stuck"))["hand"] == hand
    assert refusal(world.ops.post(path, reason="stuck")) == (409, "hand_ended")
    totals = books(world)
    assert (totals["voids"], totals["closing"]) == (1, 5000 - 15 + payout)
    ada.play()
    assert ok(ada.get("/hands/1"))["verification"] == "verified"
    steps = [step["action"] for step in ok(ada.get("/hands/1/trace"))["steps"]]
    assert steps == ["commit", "bet", "deal", "void", "settle"]
    (action,) = ok(world.auditor.get("/v1/audit/actions", type="HandVoided"))["items"]
    assert (action["player"], action["reason"]) == ("ada", "stuck")


def test_ops_can_end_a_hand_whose_retired_key_is_missing(world):
    world.casino.vault.max_age = 0
    ada = world.seat()
    ok(ada.bet())
    added = next_seed_key(world.casino.vault, world.casino.house.current())
    retired = SeedKeyRetired(ada.state.seed.key, False, "leaked")
    world.casino.house.execute(Enact((added, retired)), "system:keys")
    world.casino.vault.change(lambda ring: replace(ring, seed_keys=ring.seed_keys[1:]))
    cash_out = world.fresh_api("operator").post(f"{ada.path}/hands/1/cash-out", row=2)
    assert refusal(cash_out) == (503, "key_missing")
    voided = ok(world.fresh_api("ops").post(f"{ada.path}/hands/1/void", reason="no key"))
    assert voided["hand"]["fairness"]["server_seed"] is None
    ada.play()
    assert books(world)["voids"] == 1


def test_a_seamless_void_reaches_the_wallet(connection, tmp_path, clock):
    with seamless_world(connection, tmp_path / "data", clock) as world:
        player = SeamlessAccount(world)
        ok(player.bet())
        voided = ok(world.ops.post(f"{player.path}/hands/1/void", reason="stuck"))
        assert voided["player"]["wallet"]["pending"] is None
        assert player.balance == START - 15 + voided["hand"]["payout"]
        ok(world.ops.post(f"{player.path}/close", reason="asked"))
        assert books(world)["closing"] == 0


def test_a_closed_account_can_be_read_and_nothing_more(world):
    ada = world.open()
    close = f"{ada.path}/close"
    assert refusal(world.ops.post(close, reason="asked")) == (409, "balance_remains")
    paid_out = {"amount": 5000, "reference": "all"}
    ok(world.operator.post(f"{ada.path}/withdrawals", **paid_out))
    player = ok(world.ops.post(close, reason="asked"))["player"]
    assert (player["closed"], player["commitment"]) == (True, None)
    for answer in (
        world.operator.post("/v1/sessions", player="ada", session="s"),
        world.operator.post(f"{ada.path}/deposits", amount=1, reference="more"),
        ada.post("/buy-ins", table="ruby", amount=150),
        world.ops.post(close, reason="again"),
    ):
        assert refusal(answer) == (409, "player_closed")
    ok(world.operator.post(f"{ada.path}/withdrawals", **paid_out))  # a repeat, which moves nothing
    ada.renew_token()
    assert len(ok(ada.get("/transfers"))["items"]) == 2
    assert books(world)["closing"] == 0


def test_a_permanent_exclusion_also_binds_a_client_that_knows_only_excluded_until(world):
    ada = world.seat()
    player = ok(ada.post("/permanent-exclusion", reason="My own choice"))["player"]
    assert (player["excluded_permanently"], player["excluded_until"][:4]) == (True, "9999")
    assert refusal(ada.bet()) == (409, "player_excluded")
    assert books(world)["closing"] == 5000
