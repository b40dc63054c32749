"""Providers' statements against a store in euros, with three transfers on Christmas Eve."""

from pathlib import Path

import pytest

from service.app.new_store import Charter
from tests.conftest import fake_connection
from tests.world import StoppedClock, World, ok

CASES = Path(__file__).parents[1] / "contract/statements/cases"
CLEAN = (CASES / "debit-and-credit.csv").read_bytes()
NOVEMBER = {"from": "2026-11-01", "to": "2026-11-30"}


def transfer(world, player, amount, reference):
    path = f"/v1/players/{player}/{'deposits' if amount > 0 else 'withdrawals'}"
    ok(world.operator.post(path, amount=abs(amount), reference=reference, provider="acme"))


def in_euros(connection, folder):
    charter = Charter(shards=2, currency="EUR", decimals=2)
    world = World(connection, folder, StoppedClock("2026-12-24T10:00:00.000Z"), charter)
    world.open("p1", gold=0)
    world.open("p2", gold=0)
    transfer(world, "p1", 125_000, "TX1001")
    transfer(world, "p2", 4000, "TX1002")
    transfer(world, "p1", -2550, "TX1003")
    return world


@pytest.fixture(scope="module")
def auditor(tmp_path_factory):
    return in_euros(fake_connection(), tmp_path_factory.mktemp("euros")).auditor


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


@pytest.mark.parametrize("case", sorted(CASES.iterdir()), ids=lambda path: path.stem)
def test_each_provider_s_layout_gives_its_verdict_and_none_balances_another_month(auditor, case):
    assert verdict(upload(auditor, case.read_bytes())) == RIGHT[case.stem]
    elsewhen = verdict(upload(auditor, case.read_bytes(), **NOVEMBER))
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
