"""The books of several brands: no two currencies are added, and each brand has its own days."""

import csv
from collections import Counter
from datetime import date, timedelta

import pytest
from msgspec.structs import replace
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import text

from ops.audit.exports import export_store
from ops.audit.verification import verify_export
from service.clock import day_of, later, midnight
from service.domain.events.house import DayClosed
from service.domain.house.decide import Enact
from service.domain.markets import Selection
from service.integrity.verify.hand_sheet import write_hands
from service.log.envelope import shard_of
from tests import plant
from tests.api.lists import all_pages, rows
from tests.brands import UK, BrandAccount, with_brands
from tests.databases import new_database
from tests.seamless import seamless_world
from tests.world import ALONE, StoppedClock, ok

REPORT = "/v1/reports/reconciliation"
STAKES = {
    ("main", "EUR"): 15,
    ("uk", "GBP"): 30,
    ("mt", "EUR"): 150,
    ("mt", "JPY"): 1500,
    ("mt", "BTC"): 15,
}
IN_WORDS = {
    ("main", "EUR"): "0.15",
    ("uk", "GBP"): "0.30",
    ("mt", "EUR"): "1.50",
    ("mt", "JPY"): "1500",
    ("mt", "BTC"): "0.00000015",
}


def by_market(items, pick):
    return {(each["brand"], each["currency"]): pick(each) for each in items}


def verified(world, folder):
    export_store(world.casino, folder)
    return verify_export(folder, world.credentials["log_key"])


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def group(new_connection, request, tmp_path_factory):
    """One hand in each market, and one more that is open in pounds. Tests only read it."""
    url, folder = new_database(request, request.param), tmp_path_factory.mktemp("group")
    with seamless_world(
        new_connection(), folder, StoppedClock(), database_url=url, **ALONE
    ) as world:
        with_brands(world).seat().play()
        for (brand, currency), stake in list(STAKES.items())[1:]:
            BrandAccount(world, f"{brand}:{currency}", currency=currency).play(stake)
        waiting = BrandAccount(world, "uk:open")
        ok(waiting.bet(150, waiting.lucky_seed()))
        world.run_workers()
        yield world


def test_a_report_has_a_total_only_within_one_currency(group):
    whole, euros = ok(group.ops.get(REPORT)), ok(group.ops.get(REPORT, currency="EUR"))
    assert by_market(whole["by_brand"], lambda each: each["totals"]["stakes"]) == STAKES
    sums = ("status", "totals", "currency", "exposure", "tables", "largest_wins")
    assert [whole[name] for name in sums] == ["balanced", None, None, None, [], []]
    assert (euros["currency"], euros["totals"]["stakes"], len(euros["by_brand"])) == ("EUR", 165, 2)
    closings = [
        ok(group.ops.get("/v1/reports/balances", **q))["closing"] for q in ({}, {"brand": "uk"})
    ]
    assert closings == [None, 150]


def test_the_exposure_is_the_largest_payout_of_each_open_hand(group):
    most = group.casino.house.current().table("ruby").largest_payout(150)
    exposure = by_market(ok(group.ops.get(REPORT))["by_brand"], lambda each: each["exposure"])
    assert exposure == dict.fromkeys(STAKES, 0) | {("uk", "GBP"): most}


def test_each_row_of_a_csv_is_in_its_own_currency(group, tmp_path):
    totals = [row for row in rows(group.ops.get(REPORT, format="csv")) if row["table"] == "(all)"]
    assert by_market(totals, lambda row: row["stakes"]) == IN_WORDS
    hands = rows(group.ops.get("/v1/reports/hands", format="csv"))
    assert by_market(hands, lambda row: row["stake"]) == IN_WORDS
    assert verified(group, tmp_path / "export").faults == []
    write_hands(tmp_path / "export", tmp_path / "hands.csv", Selection("mt"))
    sheet = csv.DictReader((tmp_path / "hands.csv").read_text().splitlines())
    assert by_market(sheet, lambda row: row["stake"]) == {
        m: s for m, s in IN_WORDS.items() if m[0] == "mt"
    }


def test_lists_the_feed_the_views_metrics_and_luck_keep_currencies_apart(group):
    feed = [each for each in ok(group.ops.get("/v1/feed"))["items"] if "stake" in each]
    assert by_market(feed, lambda each: each["stake"]) == STAKES
    rounds = all_pages(group.ops, "/v1/reports/rounds", brand="mt", currency="JPY")
    assert [(each["stake"], each["decimals"]) for each in rounds] == [(1500, 0)]
    for query in ("stake FROM hands", "stakes FROM daily_totals WHERE hands > 0"):
        found = group.casino.database.read(text(f"SELECT brand, currency, {query}"))
        assert {(brand, currency): stake for brand, currency, stake in found} == STAKES
    luck = ok(group.ops.get("/v1/reports/luck"))["tables"]
    staked = {
        each["currency"]: each["all_time"]["stakes"] for each in luck if each["table"] == "ruby"
    }
    assert staked == {"EUR": 165, "GBP": 30, "JPY": 1500, "BTC": 15}
    families = text_string_to_metric_families(group.ops.get("/metrics").text)
    (owed,) = (each.samples for each in families if each.name.endswith("_liability"))
    in_play = [
        each.labels | {"value": each.value} for each in owed if each.labels["account"] == "in_play"
    ]
    assert by_market(in_play, lambda each: each["value"]) == dict.fromkeys(STAKES, 0) | {
        ("uk", "GBP"): 1.5
    }


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Europe/London", date(2026, 3, 29), 23),
        ("Europe/London", date(2026, 10, 25), 25),
        ("America/Havana", date(2026, 3, 8), 23),  # its clocks skip midnight
        ("Asia/Kathmandu", date(2026, 3, 8), 24),
    ],
)
def test_local_days_add_up_to_the_whole_and_are_closed_as_verify_sums_them(
    connection, tmp_path, zone, day, hours
):
    start, end = (midnight(day + timedelta(n), zone) for n in (0, 1))
    moment = timedelta(milliseconds=1)
    times = [
        later(start, -moment),
        start,
        later(start, timedelta(hours=2)),
        later(end, -moment),
        end,
    ]
    with seamless_world(connection, tmp_path / "data", StoppedClock(times[0]), **ALONE) as world:
        player = BrandAccount(with_brands(world, replace(UK, time_zone=zone)))
        for world.clock.now in times:
            player.renew_token()
            player.play()
        world.clock.advance(days=1, hours=2)
        world.run_workers()
        dates = [str(day + timedelta(n)) for n in (-1, 0, 1)]
        assert Counter(day_of(at, zone) for at in times) == dict(zip(dates, (1, 3, 1), strict=True))

        def ask(path, first=dates[1], last=dates[1], **query):
            return ok(world.ops.get(path, brand="uk", **{"from": first, "to": last}, **query))

        assert [ask(REPORT, each, each)["totals"]["hands"] for each in dates] == [1, 3, 1]
        whole = ask(REPORT, dates[0], dates[2])
        assert (whole["totals"]["hands"], whole["breaks"], whole["status"]) == (5, [], "balanced")
        steps = ask("/v1/reports/totals", interval="hour")["items"]
        assert steps[0]["start"] == start
        assert [step["hands"] for step in steps] == [1, 0, 1, *[0] * (hours - 4), 1]
        assert [hand["settled_at"] for hand in ask("/v1/reports/hands")["items"]] == times[3:0:-1]
        closed = ask("/v1/reports/days", dates[0], dates[2])["items"]
        assert [(each["day"], each["totals"]["hands"]) for each in closed[::-1]] == list(
            zip(dates, (1, 3, 1), strict=True)
        )
        statement = ok(world.ops.get(f"{player.path}/statement", **{"from": day, "to": day}))
        assert statement["totals"]["hands"] == 3
        assert verified(world, tmp_path / "export").faults == []


@pytest.fixture
def world(connection, tmp_path, clock):
    with seamless_world(connection, tmp_path / "data", clock, **ALONE) as world:
        BrandAccount(with_brands(world), "mt:1", currency="BTC").play()
        yield world


def test_a_closed_day_that_leaves_out_a_currency_fails_to_verify(world, tmp_path):
    world.clock.advance(days=1)
    closed = DayClosed("2026-03-04", {}, tuple(world.casino.log.sizes()), "mt", {"EUR": {}})
    world.casino.house.execute(Enact((closed,)), "system:close-day")
    assert [fault.detail for fault in verified(world, tmp_path / "export").faults] == [
        "2026-03-04 of mt is closed with stakes of 0.00000000 BTC; its events give 0.00000015 BTC."
    ]


def test_a_damaged_total_is_a_break_of_its_own_market_and_its_note_says_so(world):
    world.run_workers()
    plant.corrupted_total(world.casino, "quarter_totals", "ruby", 7)
    world.casino.sweeper.sweep_all()
    (found,) = ok(world.ops.get("/v1/reports/breaks", brand="mt"))["items"]
    assert (found["currency"], found["decimals"], found["amount"]) == ("BTC", 8, 7)
    assert ok(world.ops.get("/v1/reports/breaks", brand="uk"))["items"] == []
    assert ok(world.ops.get(REPORT, brand="uk"))["status"] == "breaks"  # this key sees all brands
    ok(world.ops.post(f"/v1/reports/breaks/{found['id']}/close", reason="known"))
    world.casino.runner.catch_up()
    (note,) = ok(world.ops.get("/v1/audit/actions", type="BreakClosed", brand="mt"))["items"]
    assert (note["brand"], note["currency"]) == ("mt", "BTC")


def test_the_trail_gives_a_brands_own_currency_for_the_house_events_about_it(world):
    world.clock.advance(days=2)
    world.run_workers()
    for kind in ("BrandConfigured", "DayClosed"):
        newest = ok(world.ops.get("/v1/audit/actions", type=kind, brand="uk"))["items"][0]
        assert (newest["brand"], newest["currency"], newest["decimals"]) == ("uk", "GBP", 2)


def test_closed_days_come_a_market_at_a_time_each_once(world):
    world.clock.advance(days=2)
    world.run_workers()
    days = all_pages(world.ops, "/v1/reports/days", limit=2)
    listed = [(each["day"], each["brand"], each["currency"]) for each in days]
    assert sorted(listed) == sorted(
        (day, *each) for day in ("2026-03-04", "2026-03-05") for each in STAKES
    )


def test_one_market_s_damage_does_not_hide_another_s_in_the_same_shard(world):
    shard = shard_of("player:mt:1", 2)
    ids = (f"uk:{number}" for number in range(100))
    BrandAccount(world, next(each for each in ids if shard_of(f"player:{each}", 2) == shard)).play()
    world.run_workers()
    plant.run_sql(
        world.casino, f"UPDATE quarter_totals SET payouts = payouts + 7 WHERE shard = {shard}"
    )
    world.casino.sweeper.sweep_all()
    breaks = ok(world.ops.get("/v1/reports/breaks"))["items"]
    assert by_market(breaks, lambda each: each["amount"]) == {("mt", "BTC"): 7, ("uk", "GBP"): 7}
