"""Each planted fault appears as exactly its break, and honest play as none."""

import pytest

from service.domain.events.player import Suspended
from service.projections.ledger.projection import Ledger
from service.store.redis.keys import keys_of
from tests import plant
from tests.world import ALONE, World, ok, refusal

DAY = "2026-03-04"


def one_hand_counted(connection, data_dir, clock, database_url):
    world = World(connection, data_dir, clock, database_url=database_url, **ALONE)
    world.accounts = {"ada": world.seat()}
    world.accounts["ada"].play(stop_at=2)
    world.run_workers()
    return world


@pytest.fixture
def world(copy_of):
    return copy_of(one_hand_counted)


@pytest.fixture
def ada(world):
    return world.accounts["ada"]


def report(world, **query):
    return ok(world.auditor.get("/v1/reports/reconciliation", **query))


def breaks(world):
    world.clock.advance(minutes=1)
    world.run_workers()
    found = report(world)
    assert found["status"] == ("breaks" if found["breaks"] else "balanced")
    return [(b["kind"], b["amount"], b["player"], b["hand"], b["day"]) for b in found["breaks"]]


def close(api, world, key=None):
    [found] = report(world)["breaks"]
    return api.post(f"/v1/reports/breaks/{found['id']}/close", key, reason="Clawed back")


def discard_ledger(world):
    world.casino.database.write(world.casino.runner.starting_over(range(4)))


def next_day(world):
    world.clock.advance(days=1)
    world.run_workers()


def deposit_late(world, at, amount):
    now, world.clock.now = world.clock.now, at
    world.open("late", gold=amount)
    world.clock.now = now


def test_a_slow_sweep_does_not_hide_a_later_one(world, monkeypatch):
    def overtaken(*_):
        monkeypatch.undo()
        world.clock.advance(minutes=5)
        world.casino.sweeper.sweep_all()
        return []

    monkeypatch.setattr(world.casino.breaks, "of_past_events", overtaken)
    world.casino.sweeper.sweep_all()
    found = report(world)
    assert (found["status"], found["reconciled_at"]) == ("balanced", world.clock.now)


def test_play_that_the_ledger_has_not_reached_is_no_break(world, ada):
    ada.play()
    ok(ada.bet())
    world.casino.sweeper.sweep_all()
    assert report(world)["breaks"] == []


def test_an_edited_snapshot_is_a_break_until_it_is_mended(world):
    plant.edited_snapshot(world.casino, "ada", 500)
    assert breaks(world) == [("balance_differs", 500, "ada", None, None)]
    plant.edited_snapshot(world.casino, "ada", -500)
    assert breaks(world) == []


def test_an_edited_snapshot_is_found_while_its_player_is_ahead_of_the_ledger(world, ada):
    ada.play()
    plant.edited_snapshot(world.casino, "ada", 500)
    world.casino.sweeper.sweep_all()
    assert [(b["kind"], b["amount"]) for b in report(world)["breaks"]] == [("balance_differs", 500)]


@pytest.mark.parametrize(("table", "day"), [("quarter_totals", None), ("day_totals", DAY)])
@pytest.mark.on_both_databases
def test_a_corrupted_total_even_of_a_closed_day(world, table, day):
    next_day(world)
    plant.corrupted_total(world.casino, table, "ruby", 7)
    assert breaks(world) == [("total_differs", 7, None, None, day)]


def test_totals_corrupted_alike_in_the_cache_still_differ_from_the_players(world):
    for table in ("quarter_totals", "day_totals"):
        plant.corrupted_total(world.casino, table, "ruby", 7)
    assert breaks(world) == [("total_differs", 7, None, None, None)]


@pytest.mark.parametrize(
    ("damage", "day"),
    [
        ("DELETE FROM quarter_totals", None),
        (f"DELETE FROM day_totals WHERE day = '{DAY}'", DAY),
        ("DELETE FROM day_totals WHERE day = 'end'", None),
        ("UPDATE day_totals SET earlier = x'00'", None),
    ],
)
def test_a_total_that_is_lost(world, damage, day):
    plant.run_sql(world.casino, damage)
    assert breaks(world) == [("total_differs", -5000, None, None, day)]


def test_a_ledger_lost_behind_its_cursor(world, ada):
    for table in ("quarter_totals", "day_totals", "books"):
        plant.run_sql(world.casino, f"DELETE FROM {table} WHERE shard = {ada.shard}")
    assert breaks(world) == [("total_differs", 0, None, None, None)]


@pytest.mark.on_both_databases
def test_a_corrupted_book(world):
    plant.corrupted_book(world.casino, "ada", 9)
    assert breaks(world) == [("ledger_differs", 9, "ada", None, None)]


def test_an_unreadable_event_is_a_break_and_stops_no_other(world, ada):
    world.casino.log.streams.load(ada.shard, len(world.lines(ada.shard)), [b"{"])
    world.connection.call("HINCRBY", keys_of(ada.shard).heads, "length", 1)
    world.casino.runner.catch_up()
    found = report(world)
    assert (found["lag"], [b["kind"] for b in found["breaks"]]) == (0, ["verification_failed"])


@pytest.mark.on_both_databases
def test_an_overpaid_hand_is_a_break_that_a_note_closes_for_good(world, ada):
    ok(ada.bet())
    plant.overpaid_cash_out(world.casino, "ada", 100)
    assert breaks(world) == [("payout_differs", 100, "ada", 2, DAY)]
    assert refusal(close(world.auditor, world)) == (403, "forbidden")
    closed = ok(close(world.ops, world, key="once"))
    assert closed["closed"] == {"at": world.clock.now, "by": "staff:ops", "reason": "Clawed back"}
    path = f"/v1/reports/breaks/{closed['id']}/close"
    assert ok(world.ops.post(path, "once", reason="Clawed back")) == closed
    assert refusal(world.ops.post(path, reason="Again")) == (409, "already_closed")
    assert refusal(world.ops.post("/v1/reports/breaks/0/close", reason="x")) == (
        404,
        "break_not_found",
    )
    discard_ledger(world)
    assert breaks(world) == []
    assert ok(world.ops.get("/v1/reports/breaks", status="closed"))["items"] == [closed]


@pytest.mark.on_both_databases
def test_a_note_only_acknowledges_a_balance_that_still_differs(world):
    plant.edited_snapshot(world.casino, "ada", 500)
    breaks(world)
    note = {"at": world.clock.now, "by": "staff:ops", "reason": "Clawed back"}
    noted = ok(close(world.ops, world))
    assert (noted["status"], noted["acknowledged"], noted["closed"]) == ("open", note, None)
    assert breaks(world) == [("balance_differs", 500, "ada", None, None)]
    for player, listed in (("ada", [noted]), ("bob", [])):
        assert ok(world.ops.get("/v1/reports/breaks", player=player))["items"] == listed

    plant.edited_snapshot(world.casino, "ada", -500)
    assert breaks(world) == []
    (ended,) = ok(world.ops.get("/v1/reports/breaks", status="closed"))["items"]
    assert (ended["acknowledged"], ended["closed"]["by"]) == (note, "system:reconcile")
    plant.edited_snapshot(world.casino, "ada", 500)
    breaks(world)
    assert [each["acknowledged"] for each in report(world)["breaks"]] == [None]


def test_a_break_that_goes_by_itself_is_kept(world, ada):
    ok(ada.post("/leave"))  # which leaves this process a true copy of her
    plant.edited_snapshot(world.casino, "ada", 500)
    breaks(world)
    (found,) = report(world)["breaks"]
    world.casino.players.execute("ada", Suspended("a break"), "staff:ops")  # stores a true snapshot
    assert breaks(world) == []
    discard_ledger(world)
    why = "The check that found it no longer does."
    closed = {"at": world.clock.now, "by": "system:reconcile", "reason": why}
    assert ok(world.ops.get("/v1/reports/breaks", status="closed"))["items"] == [
        found | {"status": "closed", "closed": closed}
    ]


def test_balances_that_nobody_compares_are_not_balanced_for_long(world):
    def verdict():
        return [report(world)[name] for name in ("status", "behind", "as_of", "reconciled_at")]

    compared = world.clock.now
    plant.edited_snapshot(world.casino, "ada", 90_000)
    world.clock.advance(seconds=59)
    assert verdict() == ["behind", True, compared, compared]
    world.run_workers()
    compared = world.clock.now
    world.clock.advance(hours=1)
    assert verdict() == ["breaks", True, compared, compared]


def test_a_blank_end_of_the_period_is_today(world):
    assert report(world, **{"from": "", "to": ""}) == report(world)


def test_breaks_come_a_page_at_a_time(world):
    for name in "abc":
        world.open(name)
        plant.edited_snapshot(world.casino, name, 1)
    breaks(world)
    first = ok(world.ops.get("/v1/reports/breaks", limit=2))
    rest = ok(world.ops.get("/v1/reports/breaks", after=first["next"]))
    assert (first["items"] + rest["items"], rest["next"]) == (report(world)["breaks"], None)


def test_uncounted_events_are_lag_and_never_balanced(world):
    world.clock.advance(seconds=10)
    made_at = world.clock.now
    world.open("bob")
    world.clock.advance(seconds=30)
    assert [report(world)[name] for name in ("status", "as_of", "lag")] == ["balanced", made_at, 3]
    world.clock.advance(seconds=1)
    world.casino.sweeper.sweep_all()
    assert report(world)["status"] == "behind"
    assert report(world, to="2026-03-03")["status"] == "balanced"
    world.casino.runner.catch_up(["ledger"])
    assert report(world)["status"] == "behind"  # the verifier is still stopped
    world.run_workers()
    assert [report(world)[name] for name in ("status", "as_of", "lag")] == [
        "balanced",
        world.clock.now,
        0,
    ]


@pytest.mark.on_both_databases
def test_a_batch_that_another_worker_posts_first_is_counted_once(world, monkeypatch):
    world.open("bob")
    ledger, other = world.casino.runner.projections["ledger"], world.another_process()

    def overtaken(batch):
        writes = Ledger.digest(ledger, batch)
        other.runner.catch_up()
        return writes

    with monkeypatch.context() as patch:
        patch.setattr(ledger, "digest", overtaken)
        world.casino.runner.catch_up()
    assert (breaks(world), report(world)["totals"]["deposits"]) == ([], 10_000)


def test_a_ledger_that_is_being_derived_again_is_behind_and_has_no_break(world):
    world.clock.advance(minutes=1)
    discard_ledger(world)
    world.casino.sweeper.sweep_all()
    assert (report(world)["status"], report(world)["breaks"]) == ("behind", [])


def closed_days(world):
    return {day["day"]: day["totals"] for day in ok(world.ops.get("/v1/reports/days"))["items"]}


@pytest.mark.on_both_databases
def test_a_day_closes_after_its_grace_period_with_what_came_late(world):
    world.clock.now = "2026-03-05T00:14:59.999Z"
    deposit_late(world, f"{DAY}T23:59:59.999Z", 70)
    world.run_workers()
    assert closed_days(world) == {}
    world.clock.advance(milliseconds=1)
    world.run_workers()
    totals = report(world, to=DAY)["totals"]
    del totals["actual_return"], totals["wallet_net"], totals["owed_to_wallets"]
    del totals["free_hands"], totals["free_stakes"], totals["free_payouts"], totals["debts"]
    totals |= {"buy_ins": 2000, "departures": 0, "bets": 15}
    assert (closed_days(world), totals["deposits"]) == ({DAY: totals}, 5070)


def test_a_day_is_not_closed_on_damaged_totals(world):
    plant.corrupted_total(world.casino, "day_totals", "ruby", 7)
    next_day(world)
    assert closed_days(world) == {}
    discard_ledger(world)
    assert (breaks(world), list(closed_days(world))) == ([], [DAY])


def test_an_event_too_late_for_its_day_changes_it_once_however_many_days_follow(world):
    next_day(world)
    next_day(world)
    deposit_late(world, f"{DAY}T23:00:00.000Z", 70)
    backdated = ("verification_failed", 0, "late", None, DAY)
    assert breaks(world) == [("closed_day_changed", 70, None, None, DAY), backdated]
    next_day(world)
    assert breaks(world) == [("closed_day_changed", 70, None, None, DAY), backdated]
    for found in report(world)["breaks"]:
        ok(world.ops.post(f"/v1/reports/breaks/{found['id']}/close", reason="A wrong clock"))
    discard_ledger(world)
    world.casino.sweeper.sweep_all()
    assert breaks(world) == []


def test_a_late_bet_changes_its_day_though_the_house_owes_no_more(world, ada):
    next_day(world)
    now, world.clock.now = world.clock.now, f"{DAY}T23:00:00.000Z"
    ok(ada.bet())
    world.clock.now = now
    backdated = ("verification_failed", 0, "ada", 2, DAY)
    assert breaks(world) == [("closed_day_changed", 0, None, None, DAY), backdated]
