"""A worker whose clock is wrong leaves nothing behind that a right one must wait for."""

import pytest

from service.bootstrap import open_casino
from service.store.clock_guard import ClockDrift
from tests.api.seamless.books import assert_settled
from tests.faulty_wallet.server import WalletFault
from tests.seamless import SeamlessAccount, seamless_world
from tests.world import StoppedClock, ok


def test_a_worker_a_year_ahead_puts_off_no_credit(connection, tmp_path, clock):
    with seamless_world(connection, tmp_path / "data", clock) as world:
        player, ahead = SeamlessAccount(world), StoppedClock()
        world.wallet.fail(WalletFault.DOWN, "credit")
        player.play(stop_at=2, client_seed=player.seed_for(lambda tower: tower.rows[0].payout))
        ahead.advance(days=365)
        database = world.casino.database
        worker = open_casino(world.settings, connection, ahead, clock, database)
        courier = worker.settlement.courier(worker.clock)
        with pytest.raises(ClockDrift):
            while courier.step():
                pass
        assert_settled(world, player)


def test_a_worker_a_year_behind_finds_no_event_in_the_future(world, clock):
    ada, behind, casino = world.seat(), StoppedClock(), world.casino
    ada.play()
    behind.advance(days=-365)
    worker = open_casino(casino.settings, casino.log.connection, behind, clock, casino.database)
    worker.runner.catch_up()
    assert ok(ada.get("/hands/1"))["verification"] == "verified"
    assert ok(world.auditor.get("/v1/audit/concerns"))["concerns"] == []
