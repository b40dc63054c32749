"""Providers' statements against a store in euros, with three transfers on Christmas Eve."""

from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest

from service.recovery.new_store import Charter
from service.statements.comparison import Comparer
from tests.world import ALONE, StoppedClock, World, ok, refusal

CASES = Path(__file__).parents[1] / "contract/statements/cases"
CLEAN = (CASES / "debit-and-credit.csv").read_bytes()
NOVEMBER = {"from": "2026-11-01", "to": "2026-11-30"}


def transfer(world, player, amount, reference, provider="acme"):
    path = f"/v1/players/{player}/{'deposits' if amount > 0 else 'withdrawals'}"
    ok(world.operator.post(path, amount=abs(amount), reference=reference, provider=provider))


def in_euros(connection, folder, database=None):
    charter = Charter(shards=2, currency="EUR", decimals=2)
    clock = StoppedClock("2026-12-24T10:00:00.000Z")
    world = World(connection, folder, clock, charter, database_url=database, **ALONE)
    world.open("p1", gold=0)
    world.open("p2", gold=0)
    transfer(world, "p1", 125_000, "TX1001")
    transfer(world, "p2", 4000, "TX1002")
    transfer(world, "p1", -2550, "TX1003")
    return world


@pytest.fixture(scope="module")
def auditor(new_connection, tmp_path_factory):
    with closing(in_euros(new_connection(), tmp_path_factory.mktemp("euros"))) as world:
        yield world.auditor


@pytest.fixture
def world(connection, database, tmp_path):
    with closing(in_euros(connection, tmp_path / "data", database)) as opened:
        yield opened


def upload(who, file, **query):
    return who.open("POST", "/v1/reports/statements", data=file, query_string=query)


def verdict(answer):
    found = ok(answer)
    breaks = [(each["kind"], each["reference"], each["player"]) for each in found["breaks"]]
    return found["status"], found["matched"], breaks


RIGHT = {
    "declined": ("breaks", 2, [("status_differs", "TX1001", "p1")]),
    "other-currency": ("breaks", 2, [("currency_differs", "TX1001", "p1")]),
    "other-symbol": ("breaks", 2, [("currency_differs", "TX1001", "p1")]),
    "debit-and-credit": ("balanced", 3, []),
    "zero-in-unused-column": ("balanced", 3, []),
    "direction-letter": ("balanced", 3, []),
    "chargeback": ("breaks", 3, [("chargeback", "TX1001", "p1")]),
    "gross-fee-net": ("balanced", 3, []),
    "german": ("balanced", 3, []),
}


@pytest.mark.parametrize("path", sorted(CASES.iterdir()), ids=lambda path: path.stem)
def test_each_provider_s_layout_gives_its_verdict_and_none_balances_another_month(auditor, path):
    assert verdict(upload(auditor, path.read_bytes())) == RIGHT[path.stem]
    elsewhen = verdict(upload(auditor, path.read_bytes(), **NOVEMBER))
    assert elsewhen == ("breaks", 0, [("not_compared", "", None)])


def test_a_mistyped_provider_is_named_with_those_that_the_log_has(auditor):
    found = ok(upload(auditor, CLEAN, provider="acne"))
    assert (found["status"], found["breaks"][0]["detail"]) == (
        "breaks",
        "No transfer in the log has the provider 'acne'. Its providers are: acme.",
    )


def test_a_refusal_carries_what_is_needed_to_settle_it(auditor):
    file = "Date,Reference,Amount,Status\n2026-12-24,TX1002,40,Z9"
    problem = upload(auditor, file).json
    assert problem["unknown_word"] == {"field": "status", "word": "Z9"}
    assert problem["preview"]["rows"] == [["2026-12-24", "TX1002", "40", "Z9"]]
    assert ok(upload(auditor, file, word="completed:z9"))["matched"] == 1


@pytest.mark.parametrize("counted", [True, False])
def test_a_payment_that_fails_days_after_we_credited_it_is_a_break(world, counted):
    if counted:
        world.run_workers()
    rows = ["TX1001,1250,Failed", "TX1002,40,Refunded", "TX1003,7,Failed", "TX9,5,Failed"]
    file = "Date,Reference,Amount,Status" + "".join(f"\n2026-12-29,{row}" for row in rows)
    late = [("status_differs", "TX1001", "p1"), ("status_differs", "TX1002", "p2")]
    assert verdict(upload(world.auditor, file, provider="acme")) == ("breaks", 0, late)


def case(name):
    return (CASES / f"{name}.csv").read_bytes()


def on_dashboard(world):
    return ok(world.ops.get("/v1/reports/reconciliation"))["breaks"]


def kinds(world):
    return sorted(each["kind"] for each in on_dashboard(world))


def kept(world, **query):
    return ok(world.auditor.get("/v1/reports/statements", **query))


@pytest.mark.on_both_databases
def test_a_comparison_is_kept_and_its_break_stays_until_it_is_closed(world):
    file = case("chargeback")
    first = ok(upload(world.ops, file, provider="acme", column="type:type"))
    [found] = on_dashboard(world)
    world.clock.advance(seconds=1)
    ok(upload(world.ops, CLEAN))
    world.casino.rebuilder.rebuild()
    world.run_workers()
    world.clock.advance(seconds=1)
    ok(upload(world.ops, file))
    assert on_dashboard(world) == [found]
    assert (found["player"], found["amount"], found["detail"]) == (
        "p1",
        125_000,
        "Reference 'TX1001', row 5: The provider took back 1250.00 EUR, "
        "and the log has no such withdrawal.",
    )
    assert kept(world, after=kept(world, limit=2)["next"])["items"] == [
        {"id": first["id"], "at": "2026-12-24T10:00:00.000Z", "by": "staff:ops"}
        | {"sha256": sha256(file).hexdigest(), "provider": "acme"}
        | {"from": "2026-12-24", "to": "2026-12-24", "status": "breaks", "compared": True}
        | {"rows": 4, "matched": 3, "ignored": 0, "outside_period": 0}
        | {"mismatches": 1, "open_breaks": 1, "of_wallet": False}
        | {"brand": "main", "currency": "EUR", "decimals": 2}
    ]
    ok(world.ops.post(f"/v1/reports/breaks/{found['id']}/close", reason="Adjusted"))
    assert ok(upload(world.ops, file))["status"] == "breaks"
    assert (on_dashboard(world), kept(world)["items"][0]["open_breaks"]) == ([], 0)


def test_an_auditor_s_upload_stores_nothing_and_ends_nothing(world):
    ok(upload(world.ops, case("declined")))
    renamed = CLEAN.replace(b"Reference", b"Txn")
    assert ok(upload(world.auditor, renamed, provider="acme", column="reference:Txn"))["id"] is None
    ok(upload(world.auditor, case("chargeback")))
    assert (kinds(world), len(kept(world)["items"])) == (["status_differs"], 1)
    assert refusal(upload(world.ops, renamed, provider="acme")) == (422, "unreadable_statement")


def test_a_break_ends_when_a_later_statement_or_reading_no_longer_gives_it(world):
    ok(upload(world.ops, case("declined").replace(b"Declined", b"Pending")))
    ok(upload(world.ops, case("other-currency")))
    assert kinds(world) == ["currency_differs"]
    ok(upload(world.ops, case("gross-fee-net"), column="reference:Time"))
    assert kinds(world) == [
        "currency_differs",
        *["missing_in_log"] * 3,
        *["missing_in_statement"] * 3,
    ]
    ok(upload(world.ops, case("gross-fee-net")))
    assert kinds(world) == []
    assert len(ok(world.ops.get("/v1/reports/breaks", status="closed"))["items"]) == 8


@pytest.mark.parametrize("status", [b"Declined", b"Reversed"])
def test_no_other_file_ends_the_break_of_a_payment_that_failed(world, status):
    failed = case("declined").replace(b"Declined", status)
    ok(upload(world.ops, failed))
    for older in (CLEAN, failed.replace(status, b"Pending"), failed.replace(status, b"Completed")):
        ok(upload(world.ops, older))
        assert kinds(world) == ["status_differs"]
    ok(upload(world.ops, failed, word=f"completed:{status.decode()}"))
    assert kinds(world) == []


def test_another_provider_s_payment_under_the_same_reference_ends_no_break(world):
    transfer(world, "p2", 700, "77", provider="beta")
    file = "date,reference,amount\n2026-12-24,77,{}"
    ok(upload(world.ops, file.format(500), provider="acme"))
    ok(upload(world.ops, CLEAN, provider="acme"))
    assert verdict(upload(world.ops, file.format(7), provider="beta")) == ("balanced", 1, [])
    assert kinds(world) == ["missing_in_log"]
    transfer(world, "p1", 50_000, "77")
    ok(upload(world.ops, file.format(500), provider="acme"))
    assert "missing_in_log" not in kinds(world)


def test_a_file_compared_again_under_the_wrong_provider_keeps_its_breaks(world):
    transfer(world, "p2", 700, "B1", provider="beta")
    ok(upload(world.ops, case("declined"), provider="acme"))
    ok(upload(world.ops, case("declined"), provider="beta"))
    assert "status_differs" in kinds(world)
    ok(upload(world.ops, case("declined"), provider="acme"))
    assert kinds(world) == ["status_differs"]


def test_an_amount_refunded_beside_a_payment_is_a_break_unless_it_is_left_out(auditor):
    rows = ["TX1001,1250,Paid,0.00", "TX1002,40,Paid,10.00", "TX1003,-25.50,Paid,"]
    file = "Date,Reference,Amount,Status,Amount Refunded"
    file += "".join(f"\n2026-12-24,{row}" for row in rows)
    assert verdict(upload(auditor, file)) == ("breaks", 3, [("refund", "TX1002", "p2")])
    assert verdict(upload(auditor, file, column="refunded:none")) == ("balanced", 3, [])


def test_a_comparison_that_compared_nothing_is_kept_and_raises_no_break(world):
    ok(upload(world.ops, CLEAN, provider="acne"))
    ok(upload(world.ops, CLEAN, **NOVEMBER))
    assert (kinds(world), [each["compared"] for each in kept(world)["items"]]) == ([], [False] * 2)


def compare(world, file, asked, **limits):
    casino = world.casino
    parts = (casino.log, casino.house.current(), casino.players.market_of, world.clock())
    return Comparer(*parts, "staff:ops", **limits).compare(file, asked)


def test_a_statement_sees_transfers_that_workers_have_not_indexed_unless_there_are_too_many(world):
    world.run_workers()
    transfer(world, "p2", 700, "NEW")
    file = CLEAN + b"2026-12-24,NEW,,7"
    assert verdict(upload(world.ops, file)) == ("balanced", 4, [])
    behind = compare(world, file, {}, most_unindexed=0)
    assert (behind["status"], behind["lag"], kinds(world)) == ("behind", 1, [])


def test_a_flood_of_mismatches_is_cut_short_and_never_lost(world):
    compare(world, case("gross-fee-net"), {"column": ["amount:Net"]}, most_breaks=1)
    assert kinds(world) == ["amount_differs", "more_mismatches"]
    ok(upload(world.ops, case("gross-fee-net")))
    assert kinds(world) == []


@pytest.mark.parametrize("listed_on", ["2026-12-24", "2026-12-25"])
@pytest.mark.parametrize("in_order", [True, False])
def test_a_transfer_just_before_midnight_is_matched_by_the_next_day_s_file(
    world, listed_on, in_order
):
    world.clock.now = "2026-12-24T23:59:30.000Z"
    transfer(world, "p2", 500, "LATE")
    world.clock.advance(hours=9)
    transfer(world, "p2", 700, "NEXT")
    following = f"date,reference,amount\n{listed_on},LATE,5\n2026-12-25,NEXT,7"
    if in_order:
        assert verdict(upload(world.ops, CLEAN))[2] == [("missing_in_statement", "LATE", "p2")]
        assert kinds(world) == ["missing_in_statement"]
        assert verdict(upload(world.ops, following)) == ("balanced", 2, [])
        assert kinds(world) == []
    else:
        ok(upload(world.ops, following))
    assert (verdict(upload(world.ops, CLEAN)), kinds(world)) == (("balanced", 3, []), [])


def test_another_file_for_the_same_day_must_list_every_transfer_again(world):
    ok(upload(world.ops, CLEAN))
    shorter = CLEAN[: CLEAN.rindex(b"2026")]
    assert verdict(upload(world.ops, shorter))[2] == [("missing_in_statement", "TX1003", "p1")]


def test_a_choice_of_columns_is_remembered_for_its_provider_while_the_file_has_them(world):
    renamed = CLEAN.replace(b"Reference", b"Txn")
    ok(upload(world.ops, renamed, provider="acme", column=["reference:Txn", "status:none"]))
    assert verdict(upload(world.auditor, renamed, provider="ACME")) == ("balanced", 3, [])
    assert refusal(upload(world.auditor, renamed)) == (422, "unreadable_statement")
    for file in (case("declined"), case("declined").replace(b"reference", b"Txn")):
        assert verdict(upload(world.ops, file, provider="acme")) == RIGHT["declined"]
