"""Money that has moved before we hear of it: a deposit that was not allowed, and a chargeback."""

from contextlib import closing

import pytest

from ops.audit.exports import export_store
from ops.audit.verification import verify_export
from tests.world import ALONE, World, ok, refusal

DAY = "2026-03-04"


@pytest.fixture
def world(connection, database, tmp_path, clock):
    with closing(World(connection, tmp_path / "data", clock, database_url=database, **ALONE)) as it:
        yield it


def book(world, what, amount, reference="bank-1", player="ada"):
    body = {"amount": amount, "reference": reference, "reason": "per the statement"}
    return world.ops.post(f"/v1/players/{player}/{what}", **body)


def transfer(world, what, amount):
    return world.operator.post(
        f"/v1/players/ada/{what}", amount=amount, reference=f"{what}{amount}"
    )


def report(world):
    world.clock.advance(seconds=11)
    world.run_workers()
    return ok(world.ops.get("/v1/reports/reconciliation", **{"from": DAY}))


def assert_verifies(world, tmp_path):
    world.clock.advance(days=1)
    assert (report(world)["status"], report(world)["findings"]) == ("balanced", 0)
    export_store(world.casino, tmp_path / "out")
    assert verify_export(tmp_path / "out", world.credentials["log_key"]).faults == []


def test_a_deposit_over_the_limit_counts_and_its_excess_waits_to_be_returned(world, tmp_path):
    ada = world.open(gold=0)
    ok(ada.post("/limits", kind="deposit", period="day", amount=500))
    assert refusal(transfer(world, "deposits", 800)) == (409, "limit_reached")
    for _ in range(2):
        player = ok(book(world, "booked-deposits", 800))["player"]
        assert (player["purse"], player["to_return"], player["limits"][0]["used"]) == (
            800,
            300,
            800,
        )
    assert refusal(book(world, "booked-deposits", 700)) == (422, "reference_reused")
    ok(ada.post("/buy-ins", table="ruby", amount=500))
    assert refusal(ada.post("/buy-ins", table="ruby", amount=1)) == (409, "insufficient_purse")

    (found,) = report(world)["breaks"]
    assert (found["kind"], found["player"], found["amount"]) == ("deposit_to_return", "ada", 300)
    noted = ok(world.ops.post(f"/v1/reports/breaks/{found['id']}/close", reason="seen"))
    assert (noted["status"], report(world)["status"]) == ("open", "breaks")
    trail = ok(world.ops.get("/v1/audit/actions", player="ada"))["items"]
    assert [each["type"] for each in trail] == ["BreakClosed", "DepositBooked", "LimitSet"]
    assert ok(transfer(world, "withdrawals", 300))["player"]["to_return"] == 0
    assert_verifies(world, tmp_path)


@pytest.mark.parametrize(("debt", "to_return"), [(0, 8000), (7000, 1000), (9000, 0)])
def test_an_excluded_player_gets_back_all_that_pays_off_no_debt(world, debt, to_return):
    ok(world.open(gold=0).post("/self-exclusion", days=30))
    if debt:
        ok(book(world, "chargebacks", debt))
    player = ok(book(world, "booked-deposits", 8000))["player"]
    assert (player["purse"], player["to_return"]) == (8000 - debt, to_return)


@pytest.mark.on_both_databases
def test_a_chargeback_takes_the_stack_and_leaves_a_debt_that_deposits_pay_down(world, tmp_path):
    ada = world.seat(gold=3000, stack=2000)
    world.open("bob", gold=500)
    for _ in range(2):
        player = ok(book(world, "chargebacks", 10_000, "first-ada"))["player"]
        assert (player["purse"], player["stack"], player["table"]) == (-7000, 0, None)
    assert refusal(ada.post("/buy-ins", table="ruby", amount=500)) == (409, "insufficient_purse")
    assert refusal(transfer(world, "withdrawals", 1)) == (409, "insufficient_purse")

    def books():
        totals = report(world)["totals"]
        return [totals[name] for name in ("debts", "purses", "withdrawals")]

    assert books() == [7000, -6500, 10_000]
    balances = ok(world.ops.get("/v1/reports/balances"))["items"]
    assert [(each["player"], each["balance"], each["debts"]) for each in balances] == [
        ("ada", -7000, 7000),
        ("bob", 500, 0),
    ]
    sheet = world.ops.get("/v1/reports/balances", format="csv").text
    assert [row.split(",")[-1] for row in sheet.split()] == ["debts", "7000", "0"]
    ok(transfer(world, "deposits", 1000))
    assert books() == [6000, -5500, 10_000]
    ok(transfer(world, "deposits", 6500))
    assert books() == [0, 1000, 10_000]
    feed = ok(world.ops.get("/v1/feed"))["items"]
    (item,) = (each for each in feed if each["type"] == "transfer.charged_back")
    assert (item["amount"], item["reference"]) == (10_000, "chargeback:first-ada")
    assert_verifies(world, tmp_path)


def test_a_chargeback_leaves_a_hand_alone_and_waits_for_it_if_the_purse_is_short(world):
    ada = world.seat(gold=3000, stack=2000)
    ok(ada.bet(client_seed=ada.lucky_seed()))
    assert refusal(book(world, "chargebacks", 1001)) == (409, "hand_open")
    player = ok(book(world, "chargebacks", 1000))["player"]
    assert (player["purse"], player["table"]) == (0, "ruby")


def test_a_closed_account_takes_what_has_moved_until_it_is_settled_again(world, tmp_path):
    world.open(gold=0)
    ok(world.ops.post("/v1/players/ada/close", reason="left"))
    assert ok(book(world, "chargebacks", 100))["player"]["purse"] == -100
    assert ok(book(world, "adjustments", 100, "written-off"))["player"]["purse"] == 0
    assert ok(book(world, "booked-deposits", 80))["player"]["to_return"] == 80
    ok(transfer(world, "withdrawals", 80))
    assert refusal(book(world, "adjustments", 5, "gift")) == (409, "player_closed")
    assert_verifies(world, tmp_path)


@pytest.mark.parametrize("indexed", [True, False])
@pytest.mark.parametrize("days_later", [0, 1, 5])
def test_what_ops_books_later_matches_the_statement_that_listed_it(world, days_later, indexed):
    def breaks(day, *rows):
        file = "\n".join(["date,reference,player,type,amount", *(f"{day},{row}" for row in rows)])
        asked = {"data": file.encode(), "query_string": {"from": day, "to": day}}
        answer = ok(world.ops.open("POST", "/v1/reports/statements", **asked))
        return [each["kind"] for each in answer["breaks"]]

    world.open(gold=100)
    rows = ["first-ada,ada,deposit,100", "first-ada,ada,chargeback,-100", "bank-1,ada,deposit,80"]
    assert breaks(DAY, *rows) == ["chargeback", "missing_in_log"]
    world.clock.advance(days=days_later)
    ok(book(world, "chargebacks", 100, "first-ada"))
    ok(book(world, "booked-deposits", 80))
    if indexed:
        world.run_workers()
    assert breaks(DAY, *rows) == []
    if days_later:
        assert breaks(world.clock()[:10]) == []
    assert ok(world.ops.get("/v1/reports/breaks"))["items"] == []
