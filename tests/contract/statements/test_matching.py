"""Each entry is written `day reference player amount`; a negative amount is a withdrawal."""

from datetime import UTC, date, datetime

import pytest

from service.adapters.statements.matching import Transfer, compare
from service.adapters.statements.reader import Line
from service.domain.ledger.period import Period
from service.domain.money import Money

TENTH = Period(date(2026, 12, 10), date(2026, 12, 10))


def entries(text):
    for entry in filter(None, text.split(", ")):
        day, reference, player, amount = entry.split()
        kind = "withdrawal" if int(amount) < 0 else "deposit"
        at = datetime(2026, 12, int(day), tzinfo=UTC)
        yield at, (reference, None if player == "?" else player, kind, abs(int(amount)))


def compared(statement, log):
    lines = [Line(n, at.date(), *rest) for n, (at, rest) in enumerate(entries(statement), 2)]
    transfers = [Transfer(at, *rest, "acme") for at, rest in entries(log)]
    return compare(lines, transfers, TENTH, Money("EUR", 2))


@pytest.mark.parametrize(
    ("statement", "log", "matched"),
    [
        ("10 a ada 5, 10 b ada -3", "10 b ada -3, 10 a ada 5", 2),
        ("10 a ada 5, 10 a bob 7", "10 a bob 7, 10 a ada 5", 2),
        ("10 a ? 5, 10 a ? 7", "10 a bob 7, 10 a ada 5", 2),
        ("10 a ? 5, 10 a ? 5", "10 a bob 5, 10 a ada 5", 2),
        ("10 a ada 5", "9 a ada 5", 1),
        ("11 a ada 5", "10 a ada 5", 1),
        ("10 a ? 5", "9 a bob 5, 10 a ada 5", 1),
        ("11 a ada 5, 20 c ada 5", "9 b ada 5, 11 a ada 6", 0),
        ("10 DEP-A ADA 5, 10 123 ada 5", "10 dep-a ada 5, 10 00123 ada 5", 2),
        ("10 a ada 5, 10 A ada 7", "10 A ada 7, 10 a ada 5", 2),
    ],
)
def test_these_are_no_break(statement, log, matched):
    comparison = compared(statement, log)
    assert (comparison.matched, comparison.breaks) == (matched, [])
    assert comparison.outside_period == comparison.rows - matched


@pytest.mark.parametrize(
    ("statement", "log", "breaks"),
    [
        ("10 a ada 5", "", [("missing_in_log", "ada", 5, 2)]),
        ("", "10 a ada 5", [("missing_in_statement", "ada", 5, None)]),
        ("10 a ada 7", "10 a ada 5", [("amount_differs", "ada", 2, 2)]),
        ("10 a ? 4", "9 a ada 5", [("amount_differs", "ada", -1, 2)]),
        ("10 a bob 5", "10 a ada 5", [("player_differs", "ada", 5, 2)]),
        ("10 a ADA 5", "10 a ada 5, 9 b ADA 1", [("player_differs", "ada", 5, 2)]),
        ("10 a ada -5", "10 a ada 5", [("direction_differs", "ada", 5, 2)]),
        ("10 a ada 5, 10 a ada 5", "10 a ada 5", [("duplicate", "ada", 5, 3)]),
        ("10 a ada 9, 10 a ada 5", "10 a ada 5", [("duplicate", "ada", 9, 2)]),
        ("10 a ? 5, 11 a ? 5", "10 a ada 5", [("duplicate", None, 5, 3)]),
        ("10 a ? 5", "10 a ada 5, 10 a bob 5", [("duplicate", "bob", 5, None)]),
        ("10 a ada 5", "10 a ada 5, 10 a bob 5", [("missing_in_statement", "bob", 5, None)]),
        (
            "10 a ada 5, 10 a ada 5",
            "10 a ada 5, 10 a bob 5",
            [("duplicate", "ada", 5, 3), ("missing_in_statement", "bob", 5, None)],
        ),
        (
            "10 a ada -7",
            "10 a ada 5",
            [("direction_differs", "ada", 5, 2), ("amount_differs", "ada", 2, 2)],
        ),
    ],
)
def test_each_difference_is_exactly_its_break(statement, log, breaks):
    found = compared(statement, log).breaks
    assert [(each.kind, each.player, each.amount, each.row) for each in found] == breaks


def test_a_break_states_amounts_in_the_store_s_decimals():
    [mismatch] = compared("10 a ada 150050", "10 a ada 5").breaks
    assert mismatch.detail == "The statement has 1500.50, and the log 0.05."
