"""The pace at which a worker delivers what is owed."""

import threading

import pytest

from tests.api.seamless.books import assert_settled
from tests.faulty_wallet.server import WalletFault
from tests.seamless import SeamlessAccount
from tests.world import ok

MOST_AT_ONCE = 4


@pytest.fixture
def courier(world):
    return world.casino.settlement.courier(world.casino.clock, MOST_AT_ONCE)


def owed(world, *names):
    """Players whose hands end as the wallet fails, and whose next try is due."""
    players = [SeamlessAccount(world, name) for name in names]
    world.wallet.fail(WalletFault.DOWN, "credit", times=len(players))
    for player in players:
        ok(player.bet())
        ok(player.cash_out())
    world.clock.advance(seconds=1)
    world.wallet.calls.clear()
    return players


def called_after(seconds, world, courier):
    world.clock.advance(seconds=seconds)
    world.wallet.calls.clear()
    while courier.step():
        pass
    return sorted(body["player"] for _, body in world.wallet.calls)


def test_credits_go_side_by_side_up_to_a_limit(world, wallet, courier):
    players, together = owed(world, *"abcdefgh"), threading.Barrier(4)
    wallet.meanwhile = lambda *_: together.wait(10)
    assert called_after(0, world, courier) == list("abcdefgh")
    assert [player.state.wallet.pending for player in players] == [None] * 8


def test_a_wallet_that_is_down_gets_one_retry_at_a_time_and_all_once_it_answers(
    world, wallet, courier
):
    players = owed(world, *"abcdef")
    wallet.fail(WalletFault.DOWN)
    counts = [len(called_after(seconds, world, courier)) for seconds in (0, 60, 0, 0.25, 3600)]
    assert counts == [6, 1, 0, 1, 1]
    wallet.heal()
    assert called_after(30, world, courier) == list("abcdef")
    assert_settled(world, *players)


def test_players_whom_the_wallet_always_fails_delay_no_first_try_and_no_retry(
    world, wallet, courier
):
    owed(world, *"abcdef")
    wallet.always_fails = dict.fromkeys("abcdef", WalletFault.DOWN)
    for _ in range(7):
        called_after(30, world, courier)
    (zoe,) = owed(world, "zoe")
    wallet.fail(WalletFault.DOWN, "credit", times=1)
    assert "zoe" in called_after(0, world, courier)
    assert zoe.state.wallet.pending is not None
    called_after(30, world, courier)
    assert zoe.state.wallet.pending is None


def test_retries_that_hang_take_no_thread_from_a_first_try(world, wallet, courier):
    owed(world, *"abcdef")
    wallet.always_fails = dict.fromkeys("abcdef", WalletFault.DOWN)
    called_after(0, world, courier)
    wallet.always_fails = dict.fromkeys("abcdef", WalletFault.HANG)
    yves, zoe = owed(world, "yves", "zoe")
    world.clock.advance(seconds=30)
    while yves.state.wallet.pending or zoe.state.wallet.pending:
        courier.step()
    (late,) = owed(world, "late")
    while late.state.wallet.pending:
        courier.step()
    assert wallet.at_once == MOST_AT_ONCE


def test_no_worker_repeats_a_call_that_is_under_way(world, wallet, player):
    def a_worker_looks(call, _):
        if call == "credit":
            world.clock.advance(seconds=3)
            steps.append(world.casino.settlement.courier(world.casino.clock).step())

    steps, wallet.meanwhile = [], a_worker_looks
    wallet.fail(WalletFault.DOWN, "credit", times=1)
    player.play(stop_at=2)
    assert called_after(30, world, world.casino.settlement.courier(world.casino.clock)) == [
        player.id
    ]
    assert steps == [False, False]
