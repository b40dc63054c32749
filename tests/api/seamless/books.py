"""What must hold once every fault is over."""

from tests.seamless import START
from tests.world import ok


def pay_all(world):
    """Let the wallet recover, and the workers make every call that is or becomes due."""
    world.wallet.heal()
    for _ in range(2):  # a request that expires owes its rollback a second later
        world.clock.advance(seconds=31)
        world.run_payouts()


def deliver_all(world):
    """The same, and then the workers' jobs, which bring the books up to date."""
    pay_all(world)
    world.run_workers()


def assert_settled(world, *players):
    """Each wallet holds the start less stakes plus payouts, exactly, and the books balance."""
    deliver_all(world)
    lost = 0
    for player in players:
        hands = ok(player.get("/hands"))["items"]
        net = sum(hand["payout"] - hand["stake"] for hand in hands)
        assert (player.balance, player.state.wallet.pending) == (START + net, None)
        lost -= net
    assert world.wallet.accounts.open_debits == set()
    report = ok(world.auditor.get("/v1/reports/reconciliation", **{"from": "2026-03-04"}))
    assert (report["status"], report["breaks"], report["findings"]) == ("balanced", [], 0)
    figures = [report["totals"][name] for name in ("wallet_net", "ggr", "closing")]
    assert figures == [lost, lost, 0]


def breaks_of(world):
    return ok(world.ops.get("/v1/reports/breaks"))["items"]


def kinds_of_call(world):
    return [call for call, _ in world.wallet.calls]
