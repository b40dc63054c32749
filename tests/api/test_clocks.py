"""A process whose clock is in doubt stores nothing, and says how to go on."""

import pytest

from service.api.app import create_app
from service.bootstrap import open_casino
from service.clock import now
from service.settings import Settings
from service.store.clock_guard import ClockDrift
from tests.world import Api, StoppedClock, ok, refusal

CLOCK_DRIFT = (503, "clock_drift")


class Server:
    """Another API process, with a clock that is checked against `reference`."""

    def __init__(self, world, clock, reference):
        self.casino = open_casino(world.settings, world.connection, clock, reference)
        self.app = create_app(self.casino)
        self.operator, self.ops = (Api(self.app, world.credentials[r]) for r in ("operator", "ops"))

    def deposit(self, reference="r"):
        return self.operator.post("/v1/players/ada/deposits", amount=1, reference=reference)


@pytest.mark.parametrize("error", [{"days": 365}, {"seconds": 11}, {"seconds": -11}])
def test_a_server_far_from_redis_s_clock_stores_nothing_until_it_is_set_right(world, error):
    ada, clock = world.seat(), StoppedClock()
    server = Server(world, clock, world.clock)
    ok(server.deposit("early"))
    before = world.whole_log()
    clock.advance(**error)
    answers = [
        server.deposit(),
        server.operator.post(f"{ada.path}/tokens"),
        server.ops.post("/v1/house/pause", reason="drill"),
        Api(server.app, ada.token).post(f"{ada.path}/leave"),
        Api(server.app).get("/readyz"),
    ]
    assert [refusal(answer) for answer in answers] == [CLOCK_DRIFT] * 5
    assert "fortunes_tower_clock_refused 1.0" in server.ops.get("/metrics").text
    with pytest.raises(ClockDrift):
        server.casino.day_closer.close_days()
    with pytest.raises(ClockDrift):
        server.casino.clock_guard.accept()
    assert world.whole_log() == before
    clock.now = world.clock.now
    ok(server.deposit())


def test_a_small_drift_makes_a_server_unready_before_it_refuses(world):
    world.open()
    server = Server(world, clock := StoppedClock(), world.clock)
    clock.advance(seconds=3)
    assert refusal(server.ops.get("/readyz")) == CLOCK_DRIFT
    ok(server.deposit())


@pytest.mark.parametrize("used_since_the_upgrade", [True, False])
@pytest.mark.parametrize("leap", [{"days": 8}, {"minutes": -2}])
def test_when_both_clocks_leap_no_process_goes_on_until_that_is_accepted(
    world, clock, leap, used_since_the_upgrade
):
    world.open()
    server = Server(world, clock, clock)
    if used_since_the_upgrade:
        ok(server.deposit("early"))
    clock.advance(**leap)
    for process in (server, Server(world, clock, clock)):
        refused = process.deposit()
        assert (refusal(refused), "clock --accept" in refused.text) == (CLOCK_DRIFT, True)
    Server(world, clock, clock).casino.clock_guard.accept()
    ok(server.deposit())
    ok(server.ops.get("/readyz"))


def test_a_casino_that_rests_for_less_than_a_week_at_a_time_needs_no_word(world, clock):
    world.open()
    server = Server(world, clock, clock)
    for reference in "abc":
        clock.advance(days=6, hours=23)
        ok(server.deposit(reference))


def test_the_usual_command_asks_redis_nothing_about_the_time(world, clock, monkeypatch):
    guard = Server(world, clock, clock).casino.clock_guard
    guard()
    monkeypatch.setattr(world.connection, "topology", None)
    clock.advance(seconds=1)
    assert guard() == clock.now


def test_redis_s_clock_is_read_from_a_key_s_expiry(connection, tmp_path):
    guard = open_casino(Settings(data_dir=tmp_path, redis_url=""), connection).clock_guard
    assert (guard.read().drift, connection.call("DBSIZE")) == (None, 0)
    assert abs(guard.measure().drift) < 0.1
    assert guard() <= now()


def test_the_runbook_finds_what_is_owed_although_the_log_holds_future_dates(world, clock):
    """The world's own clock is trusted, as every clock was in the first release."""
    world.open("ada", 100)
    today = clock.now
    clock.advance(days=365)
    world.open("bob", 50)
    last_date, clock.now = clock.now[:10], today
    server = Server(world, clock, clock)
    assert refusal(server.deposit()) == CLOCK_DRIFT
    server.casino.clock_guard.accept()
    ok(server.deposit())
    world.run_workers()
    reports = (
        ok(world.ops.get("/v1/reports/reconciliation", to=to)) for to in (today[:10], last_date)
    )
    assert [report["totals"]["purses"] for report in reports] == [101, 151]
