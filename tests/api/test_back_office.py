"""The back office's lists, in euros, each read whole through small pages."""

import json

import pytest
from msgspec.structs import replace

from schemas.paging import DEFAULT_PAGE
from service.domain.markets import Market
from service.projections.histories.projection import HistoryIndex
from service.recovery.new_store import Charter
from tests.api.lists import all_pages, rows
from tests.seamless import SeamlessAccount, seamless_world
from tests.world import ALONE, World, ok, refusal

EUROS = {"brand": "main", "currency": "EUR", "decimals": 2}

PLAYERS, TRAIL = "/v1/players", "/v1/audit/actions"
OPEN_HANDS, TRANSFERS, BALANCES = (
    f"/v1/reports/{name}" for name in ("open-hands", "transfers", "balances")
)


@pytest.fixture
def world(connection, database, tmp_path, clock):
    charter = Charter(shards=3, currency="EUR", decimals=2)
    world = World(connection, tmp_path / "data", clock, charter, database_url=database, **ALONE)
    yield world
    world.close()


def listed(world, path, field, **query):
    return [each[field] for each in all_pages(world.auditor, path, limit=2, **query)]


def whole_csv(world, path, **query):
    answer = world.auditor.get(path, format="csv", limit=2, **query)
    after = answer.headers.get("Next-Cursor")
    return rows(answer) + (whole_csv(world, path, **query | {"after": after}) if after else [])


@pytest.mark.on_both_databases
def test_players_are_found_by_part_of_an_id_by_standing_and_by_balance(world):
    gold = {"Ada": 1250, "a_a": 0, "brand:42": 900, "brand:142": 900, "cy": 70, "dee": 10**12}
    accounts = {name: world.open(name, amount) for name, amount in gold.items()}
    ok(world.ops.post("/v1/players/a_a/close", reason="asked"))
    ok(world.ops.post("/v1/players/cy/suspend", reason="checks"))
    ok(accounts["cy"].post("/self-exclusion", days=1))
    ok(world.ops.post("/v1/players/dee/permanent-exclusion", reason="asked"))
    ok(accounts["Ada"].post("/buy-ins", table="ruby", amount=1000))
    ok(accounts["Ada"].bet())
    world.run_workers()

    def ids(**query):
        return listed(world, PLAYERS, "id", **query)

    assert ids() == ids(search="", standing="") == sorted(gold)
    assert ids(search=" aDA ") == ["Ada"]
    assert ids(search="42") == ["brand:142", "brand:42"]
    assert (ids(search="a_a"), ids(search="%")) == (["a_a"], [])
    assert ids(standing="active") == ["Ada", "brand:142", "brand:42"]
    assert (ids(standing="suspended"), ids(standing="closed")) == (["cy"], ["a_a"])
    assert (ids(standing="excluded"), ids(standing="excluded_permanently")) == (
        ["cy", "dee"],
        ["dee"],
    )
    assert ids(min_balance=71) == ["dee", "Ada", "brand:42", "brand:142"]
    assert ids(max_balance=900, search="A", standing="active") == ["brand:42", "brand:142"]
    assert ok(world.operator.get(PLAYERS, search="Ada"))["items"] == [
        {
            "id": "Ada",
            **EUROS,
            "opened_at": world.clock(),
            "last_event_at": world.clock(),
            "purse": 250,
            "stack": 985,
            "in_play": 15,
            "balance": 1250,
            "hands_played": 1,
            "seamless": False,
            "suspended": False,
            "closed": False,
            "excluded_until": None,
            "excluded_permanently": False,
        }
    ]
    file = [(r["id"], r["balance"], r["currency"], r["as_of"]) for r in whole_csv(world, PLAYERS)]
    assert (len(file), file[0]) == (6, ("Ada", "12.50", "EUR", world.clock()))
    world.clock.advance(days=2)  # an exclusion ends with no event
    assert ids(standing="excluded") == ["dee"]


@pytest.mark.on_both_databases
def test_open_hands_come_oldest_first_and_leave_the_list_when_they_end(world):
    players = {name: world.seat(name) for name in ("dee", "ada", "cy", "bob")}
    for account in players.values():
        world.clock.advance(seconds=account.id != "bob")
        ok(account.bet(30, account.lucky_seed()))
    started = players["dee"].now["hand"]["started_at"]
    row = ok(players["dee"].deal())["hand"]["rows"][-1]
    world.run_workers()
    assert listed(world, OPEN_HANDS, "player") == ["dee", "ada", "bob", "cy"]
    assert ok(world.ops.get(OPEN_HANDS))["items"][0] == {
        **EUROS,
        "player": "dee",
        "number": 1,
        "table": "ruby",
        "stake": 30,
        "row": 3,
        "payout": row["payout"],
        "started_at": started,
        "moved_at": world.clock(),
    }
    ok(players["ada"].cash_out())
    ok(world.ops.post("/v1/players/dee/hands/1/void", reason="stuck"))
    world.run_workers()
    assert [(r["player"], r["stake"]) for r in whole_csv(world, OPEN_HANDS)] == [
        ("bob", "0.30"),
        ("cy", "0.30"),
    ]


@pytest.mark.on_both_databases
def test_transfers_of_every_player_come_newest_first_and_can_be_filtered(world):
    for name in ("ada", "cy"):
        world.open(name, gold=0)
    for api, path, body in (
        (world.operator, "ada/deposits", {"amount": 900, "reference": "d1", "provider": "psp"}),
        (world.operator, "cy/deposits", {"amount": 500, "reference": "d1"}),
        (world.operator, "ada/withdrawals", {"amount": 1, "reference": "w", "provider": "psp"}),
        (world.ops, "cy/adjustments", {"amount": -250, "reference": "a", "reason": "=Twice"}),
    ):
        world.clock.advance(hours=8)
        ok(api.post(f"{PLAYERS}/{path}", **body))
    world.run_workers()

    def amounts(**query):
        return listed(world, TRANSFERS, "amount", **query)

    assert amounts() == [-250, 1, 500, 900]
    assert (amounts(type="adjustment"), amounts(type="deposit")) == ([-250], [500, 900])
    assert (amounts(player="ada"), amounts(player="ada", type="deposit")) == ([1, 900], [900])
    assert (amounts(reference="d1"), amounts(provider="psp")) == ([500, 900], [1, 900])
    assert (amounts(actor="staff:ops"), amounts(to="2026-03-04")) == ([-250], [900])
    own = ok(world.ops.get(f"{PLAYERS}/cy/transfers"))["items"]
    assert all_pages(world.ops, TRANSFERS, player="cy") == [
        each | {"player": "cy"} | EUROS for each in own
    ]
    first = whole_csv(world, TRANSFERS)[0]
    assert (first["amount"], first["reason"]) == ("-2.50", "'=Twice")


@pytest.mark.on_both_databases
def test_what_each_player_was_owed_adds_up_to_each_days_closing(
    connection, database, tmp_path, clock
):
    with seamless_world(
        connection, tmp_path / "data", clock, database_url=database, most_searched=4, **ALONE
    ) as world:
        ada, bob, cy = world.seat("ada"), world.open("bob"), world.open("cy", gold=0)
        eve, expected = SeamlessAccount(world), {"2026-03-03": {}}
        ok(eve.bet())
        ok(ada.bet())
        expected["2026-03-04"] = expected["2026-03-05"] = {"ada": 5000, "bob": 5000, eve.id: 15}
        clock.advance(days=2)
        ada.api = eve.api = world.operator  # their tokens have expired
        ok(eve.cash_out())
        ok(ada.cash_out())
        ok(world.operator.post(f"{bob.path}/withdrawals", amount=5000, reference="all"))
        ok(world.operator.post(f"{cy.path}/deposits", amount=7, reference="in"))
        world.open("zoe", gold=9)
        expected["2026-03-06"] = {"ada": ada.state.balance, "cy": 7, "zoe": 9}
        clock.advance(days=1)
        ada.play()
        expected["2026-03-07"] = expected["2026-03-06"] | {"ada": ada.state.balance}
        world.run_workers()
        for day, owed in expected.items():
            found = all_pages(world.auditor, BALANCES, date=day, limit=2)
            assert [(each["player"], each["balance"]) for each in found] == sorted(owed.items())
            report = ok(world.ops.get("/v1/reports/reconciliation", **{"from": day, "to": day}))
            page, totals = ok(world.ops.get(BALANCES, date=day)), report["totals"]
            assert page["closing"] == totals["closing"] == sum(owed.values())
            assert sum(each["in_play"] for each in found) == totals["in_play"]
            assert (page["status"], page["ended"]) == ("balanced", day != "2026-03-07")
        assert ok(world.ops.get(BALANCES))["date"] == "2026-03-07"
        file = whole_csv(world, BALANCES, date="2026-03-04")
        assert [row["balance"] for row in file] == ["50.00", "50.00", "0.15"]


@pytest.mark.on_both_databases
def test_the_trail_has_every_event_that_a_staff_key_wrote(world):
    in_short_rows = HistoryIndex(world.casino.database, lambda: Market(**EUROS), stretch=8)
    world.casino.runner.projections[HistoryIndex.name] = in_short_rows
    ada, cy, own = world.seat("ada"), world.seat("cy"), world.seat("bob")
    ada.api = cy.api = world.operator
    for account in (ada, cy, own, ada, cy):
        world.clock.advance(minutes=25)
        ok(account.bet())
        world.casino.runner.catch_up()
        world.clock.advance(seconds=1)
        ok(account.cash_out())
    ok(own.bet())
    ok(world.ops.post(f"{own.path}/hands/2/void", reason="stuck"))
    ok(world.operator.post(f"{ada.path}/withdrawals", amount=1, reference="out"))
    world.run_workers()
    log = [
        (event["at"], shard, position, event)
        for shard in range(3)
        for position, event in enumerate(map(json.loads, world.lines(shard)))
    ]

    def check(wanted, **query):
        found = all_pages(world.auditor, TRAIL, limit=7, **query)
        events = [event for *_, event in sorted(log, reverse=True) if wanted(event)]
        assert events
        assert [(e["history"], e["seq"]) for e in found] == [
            (e["history"], e["seq"]) for e in events
        ]

    def in_trail(event):
        return event["actor"].startswith("staff:") or event["history"] == "house"

    for most_read in (50_000, 5):
        world.casino.settings = replace(world.settings, most_searched=most_read)
        check(in_trail, scope="all")
        check(lambda e: e["actor"] == "staff:ops", actor="staff:ops")
        check(lambda e: in_trail(e) and e["history"] == "player:cy", player="cy", scope="all")
        check(lambda e: in_trail(e) and e["type"] == "BetPlaced", type="BetPlaced")
    hour = {"from": "2026-03-04T12:50:01Z", "to": "2026-03-04T13:40:04Z"}
    check(lambda e: in_trail(e) and "12:50:01" <= e["at"][11:19] < "13:40:04", scope="all", **hour)
    controls, money = {"HandVoided"}, {"AccountOpened", "Deposited", "Withdrawn"}
    check(lambda e: e["history"] == "house" or e["type"] in controls)
    check(lambda e: e["history"] == "house" or e["type"] in controls | money, scope="accounts")
    assert [row["amount"] for row in whole_csv(world, TRAIL, type="Deposited")] == ["50.00"] * 3


def test_a_file_is_not_cut_at_the_size_of_a_page_of_json(world):
    ada = world.open("ada", 0)
    for number in range(DEFAULT_PAGE + 1):
        ok(world.operator.post(f"{ada.path}/deposits", amount=1, reference=f"r{number}"))
    world.run_workers()
    assert len(ok(world.auditor.get(TRANSFERS))["items"]) == DEFAULT_PAGE
    assert len(rows(world.auditor.get(TRANSFERS, format="csv"))) == DEFAULT_PAGE + 1


def test_every_list_says_when_the_workers_are_behind(world):
    world.run_workers()
    stopped = world.clock()
    ok(world.seat().bet())
    world.clock.advance(minutes=1)
    paths = (PLAYERS, OPEN_HANDS, TRANSFERS, BALANCES, TRAIL, "/v1/reports/hands")
    for path in paths:
        page = ok(world.ops.get(path))
        assert (page["behind"], page["as_of"], page["lag"]) == (True, stopped, 6)
    world.run_workers()
    assert {ok(world.ops.get(path))["behind"] for path in paths} == {False}


def test_a_query_that_makes_no_sense_is_refused(world):
    for path, query in (
        (PLAYERS, {"standing": "banned"}),
        (PLAYERS, {"min_balance": "12.50"}),
        (PLAYERS, {"min_balance": 2, "max_balance": 1}),
        (PLAYERS, {"after": "ada"}),
        (PLAYERS, {"search": "a\0"}),
        (PLAYERS, {"limit": 1001}),
        (PLAYERS, {"limit": 10_001, "format": "csv"}),
        (OPEN_HANDS, {"after": "1~ada"}),
        (TRANSFERS, {"type": "bet"}),
        (BALANCES, {"date": "2026-02-30"}),
        (TRAIL, {"scope": "some"}),
    ):
        assert refusal(world.ops.get(path, **query)) == (422, "invalid_value"), query
