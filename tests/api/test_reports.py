import itertools

import pytest
from msgspec.structs import replace

from service.domain.events.house import SeedKeyAdded, SeedKeyRetired
from service.domain.house.decide import Enact
from service.domain.house.keyring import seed_key_id
from service.domain.player.commands import ReplaceRetiredSeed
from service.recovery.new_store import Charter
from tests.api.lists import all_pages, rows
from tests.databases import new_database
from tests.world import ALONE, StoppedClock, World, ok, refusal

FIRST, SECOND = "2026-03-04", "2026-03-05"
LISTED = ("player", "number", "table", "stake", "payout", "outcome", "settled_at")
LISTED += ("brand", "currency", "decimals", "free")


def report(world, first=None, last=None):
    query = {"from": first, "to": last or first} if first else {}
    return ok(world.ops.get("/v1/reports/reconciliation", **query))


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def played(new_connection, tmp_path_factory, request):
    """Two days, with a jackpot on the first and a hand across midnight. Tests only read it."""
    url, folder = new_database(request, request.param), tmp_path_factory.mktemp("played")
    world = World(new_connection(), folder, StoppedClock(), database_url=url, **ALONE)
    request.addfinalizer(world.close)
    ada, bob = world.seat("ada"), world.seat("bob", "tavern")
    hands = [ada.play(1500, 8, ada.seed_for(lambda tower: tower.outcome == "jackpot"))]
    for _ in range(5):
        hands += [ada.play(stop_at=3), bob.play(30, stop_at=5), bob.play(stop_at=2)]
        world.clock.advance(hours=2)
    ok(bob.bet(45))
    world.clock.now = f"{SECOND}T00:00:00.000Z"
    hands += [ok(bob.cash_out())["hand"], ada.play()]
    ok(world.operator.post("/v1/players/ada/withdrawals", amount=300, reference="=out"))
    ok(world.ops.post("/v1/players/bob/adjustments", amount=-20, reference="fix", reason="=Oops"))
    world.run_workers()
    world.hands, world.accounts = [{f: hand[f] for f in LISTED} for hand in hands], (ada, bob)
    return world


def test_a_hand_counts_on_the_day_on_which_it_settles(played):
    hands = played.hands[:-2]
    stakes, payouts = (sum(hand[name] for hand in hands) for name in ("stake", "payout"))
    assert report(played, FIRST)["totals"] == {
        "opening": 0,
        "wallet_net": 0,
        "owed_to_wallets": 0,
        "debts": 0,
        "deposits": 10_000,
        "withdrawals": 0,
        "adjustments": 0,
        "hands": 16,
        "stakes": stakes,
        "payouts": payouts,
        "ggr": stakes - payouts,
        "voids": 0,
        "jackpots": 1,
        "largest_win": hands[0]["payout"],
        "actual_return": round(payouts / stakes, 6),
        "closing": 10_000 - stakes + payouts,
        "purses": 6000,
        "stacks": 4000 - stakes + payouts - 45,
        "in_play": 45,
        **dict.fromkeys(["free_hands", "free_stakes", "free_payouts"], 0),
    }


def test_a_day_opens_where_the_last_closed_and_ends_at_the_live_balances(played):
    totals, live = report(played, SECOND)["totals"], [each.now for each in played.accounts]
    assert totals["opening"] == report(played, FIRST)["totals"]["closing"]
    assert [totals[name] for name in ("hands", "stakes", "withdrawals", "adjustments")] == [
        2,
        60,
        300,
        -20,
    ]
    assert (totals["purses"], totals["stacks"], totals["in_play"]) == (
        sum(player["purse"] for player in live),
        sum(player["stack"] for player in live),
        0,
    )


def test_any_range_that_holds_the_same_days_has_the_same_figures(played):
    figures = ("totals", "tables", "largest_wins")
    days, ever = report(played, FIRST, SECOND), report(played, "1970-01-01", "2199-12-31")
    assert [days[name] for name in figures] == [ever[name] for name in figures]
    wins = sorted((h["payout"] for h in played.hands if h["payout"] > h["stake"]), reverse=True)
    assert [win["payout"] for win in ever["largest_wins"]] == wins[:10]
    assert {t["table"]: t["hands"] for t in ever["tables"] if t["hands"]} == {
        "ruby": 7,
        "tavern": 11,
    }


@pytest.mark.parametrize(("interval", "steps"), [("hour", 48), ("day", 2), ("month", 1)])
def test_a_series_adds_up_to_the_report(played, interval, steps):
    query = {"from": FIRST, "to": SECOND, "interval": interval}
    items = ok(played.ops.get("/v1/reports/totals", **query))["items"]
    totals = report(played, FIRST, SECOND)["totals"]
    assert (len(items), items[-1]["closing"]) == (steps, totals["closing"])
    assert sum(table["ggr"] for step in items for table in step["tables"]) == totals["ggr"]
    assert all(one["closing"] == then["opening"] for one, then in itertools.pairwise(items))


def test_the_report_as_csv_is_by_day_and_table(played):
    query = {"from": FIRST, "to": SECOND, "format": "csv"}
    found = rows(played.ops.get("/v1/reports/reconciliation", **query))
    assert [(r["date"], r["table"], r["hands"], r["deposits"], r["in_play"]) for r in found] == [
        (FIRST, "(all)", "16", "10000", "45"),
        (FIRST, "ruby", "6", "", "0"),
        (FIRST, "tavern", "10", "", "45"),
        (SECOND, "(all)", "2", "0", "0"),
        (SECOND, "ruby", "1", "", "0"),
        (SECOND, "tavern", "1", "", "0"),
    ]


FILTERS = [
    ({}, lambda hand: True),
    ({"table": "tavern"}, lambda hand: hand["table"] == "tavern"),
    ({"outcome": "jackpot"}, lambda hand: hand["outcome"] == "jackpot"),
    ({"outcome": "cashed_out"}, lambda hand: hand["outcome"] == "cashed_out"),
    ({"min_payout": 10}, lambda hand: hand["payout"] >= 10),
    ({"min_payout": 1001, "table": "ruby"}, lambda h: h["payout"] > 1000 and h["table"] == "ruby"),
    ({"to": FIRST}, lambda hand: hand["settled_at"] < SECOND),
    ({"from": SECOND, "to": SECOND}, lambda hand: hand["settled_at"] > SECOND),
    (
        {"from": f"{FIRST}T15:00:00+01:00", "to": f"{FIRST}T18:00:00Z"},
        lambda hand: hand["settled_at"][11:13] in ("14", "16"),
    ),
]


@pytest.mark.parametrize("player", [None, "ada"])
@pytest.mark.parametrize(("query", "admits"), FILTERS)
def test_each_matching_hand_is_listed_once_newest_first(played, player, query, admits):
    found = all_pages(played.auditor, "/v1/reports/hands", limit=4, player=player, **query)
    wanted = [hand for hand in played.hands if admits(hand) and player in (None, hand["player"])]
    assert sorted(found, key=str) == sorted(wanted, key=str)
    assert found == sorted(found, key=lambda hand: hand["settled_at"], reverse=True)


def test_a_long_search_for_hands_ends_early_with_a_cursor(played, monkeypatch):
    monkeypatch.setattr(played.casino, "settings", replace(played.settings, most_searched=5))
    first = ok(played.ops.get("/v1/reports/hands", min_payout=999))
    assert (first["items"], bool(first["next"])) == ([], True)
    assert all_pages(played.ops, "/v1/reports/hands", min_payout=999) == played.hands[:1]


def test_a_player_s_statement_runs_from_opening_to_closing(played):
    bob, path = played.accounts[1], "/v1/players/bob/statement"
    statement, payout = ok(bob.api.get(path)), played.hands[-2]["payout"]
    assert [(i["type"], i["amount"], i["hand"]) for i in statement["items"]] == [
        ("HandSettled", payout, 11),
        ("Adjusted", -20, None),
    ]
    assert statement["opening"] - 45 + payout - 20 == statement["closing"]
    assert statement["closing"] == bob.now["purse"] + bob.now["stack"]
    whole = ok(bob.api.get(path, **{"from": FIRST}))["items"]
    assert all_pages(bob.api, path, limit=4, **{"from": FIRST}) == whole
    assert all_pages(bob.api, path, limit=1, order="newest", **{"from": FIRST}) == whole[::-1]
    assert ok(bob.api.get(path, order="newest"))["items"] == statement["items"][::-1]
    assert sum(line["amount"] for line in whole) == statement["closing"]
    assert refusal(bob.api.get("/v1/players/ada/statement")) == (403, "forbidden")
    assert (
        rows(played.ops.get("/v1/players/ada/statement", format="csv"))[-1]["reference"] == "'=out"
    )


def test_a_player_s_statement_does_not_wait_for_the_ledger(world):
    ada = world.seat()
    world.clock.advance(hours=13)
    payout = ada.play()["payout"]
    statement = ok(ada.get("/statement"))
    assert (statement["opening"], statement["closing"]) == (5000, 4985 + payout)


def test_a_void_hand_is_counted_and_is_no_win(world):
    ada, casino = world.seat(), world.casino
    ok(ada.bet())
    keyring, new_key = casino.vault.load(), bytes(32)
    casino.vault.save(replace(keyring, seed_keys=(*keyring.seed_keys, new_key)))
    old, new = casino.house.current().seed_keys[0], seed_key_id(new_key)
    casino.house.execute(Enact((SeedKeyAdded(new), SeedKeyRetired(old, False, "x"))), "system:keys")
    casino.players.execute("ada", ReplaceRetiredSeed(), "system:retire-seeds")
    world.run_workers()
    found = report(world)
    assert [found["totals"][name] for name in ("hands", "voids", "in_play")] == [1, 1, 0]
    assert (found["status"], found["largest_wins"]) == ("balanced", [])


def test_every_control_is_in_the_audit_trail_with_who_and_why(world):
    ada = world.seat()
    for act in (
        lambda: ada.post("/limits", kind="loss", period="day", amount=100, reason="Budget"),
        lambda: world.ops.post(f"{ada.path}/adjustments", amount=5, reference="a", reason="=Gift"),
        lambda: world.ops.post("/v1/tables/ruby/pause", reason="Check"),
        lambda: world.ops.post("/v1/tables/ruby/limits", max_stake=150, reason="Risk"),
        lambda: ada.post("/self-exclusion", days=7),
        lambda: world.ops.post(f"{ada.path}/suspend", reason="Fraud"),
    ):
        world.clock.advance(seconds=1)
        ok(act())
    world.run_workers()
    trail = all_pages(world.auditor, "/v1/audit/actions", limit=4)
    assert [(a["type"], a["actor"], a["player"], a["reason"]) for a in trail[:6]] == [
        ("Suspended", "staff:ops", "ada", "Fraud"),
        ("SelfExcluded", "player:ada", "ada", None),
        ("TableConfigured", "staff:ops", None, "Risk"),
        ("Paused", "staff:ops", None, "Check"),
        ("Adjusted", "staff:ops", "ada", "=Gift"),
        ("LimitSet", "player:ada", "ada", "Budget"),
    ]
    assert trail[-1]["type"] == "StoreCreated"
    query = {"player": "ada", "actor": "staff:ops", "format": "csv"}
    assert [r["reason"] for r in rows(world.ops.get("/v1/audit/actions", **query))] == [
        "Fraud",
        "'=Gift",
    ]


def match(world, file, **query):
    return world.ops.open(
        "POST", "/v1/reports/statements", data=file, content_type="text/csv", query_string=query
    )


def test_a_statement_is_matched_for_its_provider_across_midnight_in_the_store_s_decimals(
    connection, tmp_path, clock
):
    world = World(connection, tmp_path, clock, Charter(shards=2, currency="EUR", decimals=2))
    world.open(gold=0)
    for at, reference, provider in [
        (f"{FIRST}T12:00", "yesterday", "acme"),
        (f"{FIRST}T23:59", "late", "acme"),
        (f"{SECOND}T09:00", "unseen", "acme"),
        (f"{SECOND}T09:00", "elsewhere", "other"),
    ]:
        clock.now = f"{at}:00.000Z"
        ok(
            world.operator.post(
                "/v1/players/ada/deposits", amount=150050, reference=reference, provider=provider
            )
        )
    world.run_workers()
    file = "Tag;Reference;Amount\n05.03.2026;late;1.500,50\n".encode("utf-16")
    found = ok(match(world, file, provider="Acme", column="date:Tag"))
    assert [found[name] for name in ("status", "from", "to", "matched")] == [
        "breaks",
        SECOND,
        SECOND,
        1,
    ]
    assert [(b["kind"], b["reference"], b["amount"]) for b in found["breaks"]] == [
        ("missing_in_statement", "unseen", 150050)
    ]
    assert refusal(match(world, file)) == (422, "unreadable_statement")


def test_a_csv_file_says_when_its_totals_are_incomplete(world):
    world.open()
    world.clock.advance(minutes=1)
    [row] = rows(world.ops.get("/v1/reports/reconciliation", format="csv"))
    assert (row["deposits"], row["status"], row["as_of"]) == (
        "0",
        "behind",
        f"{FIRST}T12:00:00.000Z",
    )


def test_only_a_demo_has_a_sample_statement_and_it_has_one_mismatch(
    played, connection, tmp_path, clock
):
    assert refusal(played.ops.get("/v1/reports/statements/sample")) == (404, "no_sample")
    world = World(connection, tmp_path, clock, Charter(shards=2, demo=True))
    for name in ("ada", "007", "cy"):
        world.open(name)
    world.run_workers()
    found = ok(match(world, world.ops.get("/v1/reports/statements/sample").data))
    assert (found["matched"], [b["kind"] for b in found["breaks"]]) == (2, ["amount_differs"])


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("reconciliation?from=2026-03-05&to=2026-03-04", "invalid_value"),
        ("reconciliation?from=0001-01-01", "invalid_value"),
        ("reconciliation?to=9999-12-31", "invalid_value"),
        ("totals?from=2025-01-01&interval=hour", "period_too_long"),
        ("hands?after=zz", "invalid_value"),
        ("hands?from=yesterday", "invalid_value"),
        ("hands?from=2026-03-05&to=2026-03-04", "invalid_value"),
        ("hands?table=rubby", "table_not_found"),
        ("hands?player=nobody", "player_not_found"),
    ],
)
def test_a_question_that_has_no_answer_is_refused(played, path, code):
    assert played.ops.get(f"/v1/reports/{path}").json.get("code") == code
