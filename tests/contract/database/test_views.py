"""The analysts' views agree with the API, and their role and dashboard work as shipped."""

import json
import re
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal

import psycopg
import pytest
from sqlalchemy import make_url, text

from service.clock import instant
from service.store.database.connection import DatabaseUnavailable
from service.store.database.schema import metadata
from tests.contract.store.stores import in_batches_of
from tests.databases import new_database
from tests.seamless import SeamlessAccount, seamless_world
from tests.stack import ROOT
from tests.world import StoppedClock, ok

DAYS = {"from": "2026-03-04", "to": "2026-03-05"}
EUROS = {"currency": "EUR", "decimals": 2, "brand": "main"}
PLAY = ("hands", "stakes", "payouts", "ggr", "voids", "jackpots", "largest_win")
MOVES = ("deposits", "withdrawals", "adjustments", "wallet_net")
MANUAL = (ROOT / "docs/analysts.md").read_text()
on_both = pytest.mark.parametrize("played", ["sqlite", "postgresql"], indirect=True)
on_postgresql = pytest.mark.parametrize("played", ["postgresql"], indirect=True)


@pytest.fixture(scope="module")
def played(request, new_connection, tmp_path_factory):
    """Two days, a minute either side of midnight: two shards, two tables and both wallets."""
    clock, url = StoppedClock("2026-03-04T23:59:00.123Z"), new_database(request, request.param)
    folder = tmp_path_factory.mktemp("data")
    with (
        seamless_world(new_connection(), folder, clock, database_url=url) as world,
        closing(world),
    ):
        purses = [world.seat("ada"), world.seat("cy", "tavern")]
        for day, account in enumerate(purses):
            for each in (*purses, SeamlessAccount(world)):
                each.play(30)
            transfer = {"amount": 250, "reference": f"day-{day}"}
            ok(world.operator.post(f"{account.path}/withdrawals", provider="bank", **transfer))
            ok(world.ops.post(f"{account.path}/adjustments", amount=-3, reference="x", reason="y"))
            clock.advance(minutes=2)
        world.casino.runner.catch_up()
        yield world


@pytest.fixture
def analyst(played, postgres):
    url = make_url(played.settings.database_url)
    for _ in range(2):
        postgres.run((ROOT / "ops/deploy/analyst.sql").read_text(), url.database)
    postgres.run("ALTER ROLE analyst PASSWORD 'for-this-test'")
    own = url.set(username="analyst", password="for-this-test").render_as_string(False)
    with psycopg.connect(own, autocommit=True) as connection:
        yield connection


def rows(world, query):
    """PostgreSQL's times and days as the text that SQLite and the API have."""

    def as_text(value):
        spell = {datetime: instant, date: str}.get(type(value))
        return spell(value) if spell else value

    found = world.casino.database.read(text(query))
    return [{name: as_text(value) for name, value in row._asdict().items()} for row in found]


@on_both
def test_hands_are_those_of_the_report(played):
    listed = ok(played.ops.get("/v1/reports/hands"))["items"]
    listed.sort(key=lambda hand: (hand["player"], hand["number"]))
    for hand in listed:
        hand.update(EUROS, table_id=hand.pop("table"), settled_at_text=hand["settled_at"])
    assert len(listed) == 6
    assert rows(played, "SELECT * FROM hands ORDER BY player, number") == listed


@on_both
def test_transfers_are_those_of_the_players(played):
    listed = ok(played.ops.get("/v1/players/cy/transfers"))["items"][::-1]
    actors = ["staff:operator", "staff:operator", "staff:ops"]
    assert rows(played, "SELECT * FROM transfers WHERE player = 'cy' ORDER BY number") == [
        {name: each[name] for name in ("type", "amount", "reference", "provider")}
        | {"player": "cy", "number": number, "actor": actor, **EUROS}
        | {"made_at": each["at"], "made_at_text": each["at"]}
        for number, (each, actor) in enumerate(zip(listed, actors, strict=True), 1)
    ]


@on_both
@pytest.mark.parametrize("day", DAYS.values())
def test_daily_totals_are_those_of_the_report(played, day):
    report = ok(played.ops.get("/v1/reports/reconciliation", **{"from": day, "to": day}))
    found = {
        row["table_id"]: row
        for row in rows(played, "SELECT * FROM daily_totals")
        if row["day"] == day
    }
    assert found.keys() == {None, "ruby", "tavern"}
    for name in PLAY + MOVES:
        combined = max if name == "largest_win" else sum
        assert combined(row[name] for row in found.values()) == report["totals"][name]
    tables = {each["table"]: each for each in report["tables"]}
    for table in ("ruby", "tavern"):
        assert [found[table][name] for name in PLAY] == [tables[table][name] for name in PLAY]
    assert all(EUROS.items() <= row.items() for row in found.values())


@on_both
def test_the_manual_lists_every_column_and_its_queries_run(played):
    for view in ("hands", "transfers", "daily_totals"):
        section = MANUAL.partition(f"### `{view}`")[2].partition("\n#")[0]
        listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|([^|]*)\|", section, re.M)))
        assert {*listed, *EUROS} == rows(played, f"SELECT * FROM {view}")[0].keys()
    queries = re.findall(r"^```sql\n(.*?)^```", MANUAL, re.M | re.S)
    assert queries
    assert all(rows(played, query) for query in queries)


@on_both
@pytest.mark.parametrize("view", ["hands", "transfers", "daily_totals"])
def test_a_view_refuses_until_it_is_filled_again(played, view):
    casino, query = played.casino, f"SELECT count(*) AS found FROM {view}"
    whole = rows(played, query)
    casino.database.write(casino.runner.starting_over(range(casino.log.shards)))
    for shard in range(casino.log.shards):
        with pytest.raises(DatabaseUnavailable, match="incomplete until the workers have read"):
            rows(played, query)
        in_batches_of(7, casino).catch_up(shards=[shard])
    assert rows(played, query) == whole


@pytest.mark.parametrize("played", ["sqlite"], indirect=True)
def test_sqlite_finds_the_latest_hands_without_sorting_them_all(played):
    latest = "SELECT * FROM hands ORDER BY settled_at_text DESC LIMIT 5"
    steps = [step["detail"] for step in rows(played, f"EXPLAIN QUERY PLAN {latest}")]
    assert steps[-1].endswith("settled_hands USING INDEX settled_hands_by_time")


@on_postgresql
def test_the_role_reads_the_views_and_nothing_else(analyst):
    times = "SELECT min(settled_at), min(made_at), min(day) FROM hands, transfers, daily_totals"
    start = datetime.fromisoformat("2026-03-04T23:59:00.123Z")
    assert analyst.execute(times).fetchone() == (start, start, start.date())
    analyst.execute("SET default_transaction_read_only = off")
    refused = [f"SELECT FROM {name}" for name in (*metadata.tables, "alembic_version")]
    refused += ["DELETE FROM settled_hands", "DROP VIEW hands", "CREATE SCHEMA mine"]
    refused += ["CREATE TABLE mine ()", "CREATE TEMPORARY TABLE mine ()"]
    for statement in refused:
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            analyst.execute(statement)


@on_postgresql
def test_every_query_of_the_dashboard_runs_as_the_role(played, analyst):
    def run(query):
        query = query.replace("${currency:sqlstring}", "'EUR'")
        query = query.replace("${brand:sqlstring}", "'main','uk'")
        query = query.replace("${__from:date:iso}", "2026-03-04T00:00:00.000Z")
        return analyst.execute(query.replace("${__to:date:iso}", played.clock())).fetchall()

    board = json.loads((ROOT / "ops/deploy/grafana-analysts.json").read_text())
    assert run(board["templating"]["list"][1]["query"]) == [("EUR",)]
    shown = {
        panel["title"].partition(", $")[0]: run(target["rawSql"])
        for panel in board["panels"]
        for target in panel["targets"]
    }
    assert all(shown.values())
    in_money = [each["fieldConfig"] for each in board["panels"] if "${currency}" in each["title"]]
    assert all(re.search(r'"decimals"(, "value")?: 8', json.dumps(each)) for each in in_money)
    totals = ok(played.ops.get("/v1/reports/reconciliation", **DAYS))["totals"]
    assert shown["Gross gaming revenue"] == [(Decimal(totals["ggr"]) / 100,)]
    assert (shown["Stakes"], shown["Hands"]) == ([(Decimal("1.80"),)], [(6,)])
    assert float(shown["Actual return"][0][0]) == pytest.approx(totals["actual_return"], abs=1e-6)
    assert [players for _, players in shown["Players who played, by day"]] == [3, 3]
    assert shown["Transfers by provider"][0] == ("bank", "withdrawal", 2, 5)
