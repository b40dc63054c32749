"""Each entry is written `day reference player amount`; a negative amount is a withdrawal.

A line may end with its kind, status or currency.
"""

from datetime import UTC, date, datetime
from typing import get_args

import pytest

from service.domain.ledger.period import Period
from service.domain.money import Money
from service.statements.matching.entries import Kind, LoggedTransfer, StatementLine
from service.statements.matching.matching import compare

TENTH = Period(date(2026, 12, 10), date(2026, 12, 10))


def entries(text):
    for entry in filter(None, text.split(", ")):
        day, reference, player, amount, *marks = entry.split()
        kind = "withdrawal" if int(amount) < 0 else "deposit"
        at = datetime(2026, 12, int(day), tzinfo=UTC)
        yield at, (reference, None if player == "?" else player, kind, abs(int(amount))), marks


def field_of(mark):
    return "currency" if mark.isupper() else "kind" if mark in get_args(Kind) else "status"


def compared(statement, log, elsewhere=()):
    lines = [
        StatementLine(row, at.date(), *rest, **{field_of(mark): mark for mark in marks})
        for row, (at, rest, marks) in enumerate(entries(statement), 2)
    ]
    transfers = [LoggedTransfer(at, *rest, "acme") for at, rest, _ in entries(log)]
    return compare(lines, transfers, TENTH, Money("EUR", 2), elsewhere)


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
        ("10 d ada 1, 11 a ada 5, 20 c ada 5", "9 b ada 5, 10 d ada 1, 11 a ada 6", 1),
        ("10 a ada 5, 10 r ada -5 refund", "10 a ada 5, 10 r ada -5", 2),
        ("10 a ada -5, 10 r ada 5 refund", "10 a ada -5, 10 r ada 5", 2),
        ("", "", 0),
        ("10 DEP-A ADA 5, 10 123 ada 5", "10 dep-a ada 5, 10 00123 ada 5", 2),
        ("10 a ada 5, 10 A ada 7", "10 A ada 7, 10 a ada 5", 2),
    ],
)
def test_these_are_no_break(statement, log, matched):
    comparison = compared(statement, log)
    assert (len(comparison.agreed), comparison.breaks) == (matched, [])
    assert comparison.outside_period == comparison.rows - matched


@pytest.mark.parametrize(
    ("statement", "log", "breaks"),
    [
        ("10 a ada 5 failed", "10 a ada 5", [("status_differs", "ada", 5, 2)]),
        ("10 a ? 9 pending", "10 a ada 5", [("status_differs", "ada", 5, 2)]),
        ("10 a ada 5 reversed", "10 a ada 5", [("status_differs", "ada", 5, 2)]),
        ("10 a ada 5 HUF", "10 a ada 5", [("currency_differs", "ada", 5, 2)]),
        ("10 a ? 5, 10 a ? -5 chargeback", "10 a ada 5", [("chargeback", "ada", 5, 3)]),
        ("10 a ? 5 reversed, 10 a ? -2 refund", "10 a ada 5", [("refund", "ada", 2, 3)]),
        ("10 a ? -5 chargeback pending", "", [("chargeback", None, 5, 2)]),
        ("10 a ada -5 refund", "9 a ada -5", [("refund", "ada", 5, 2)]),
        ("10 a ? 5, 10 a ? 5 reversed", "10 a ada 5", [("refund", "ada", 5, 3)]),
        ("10 a ? 5, 10 a ? -5 failed", "10 a ada 5", [("refund", "ada", 5, 3)]),
        ("10 a ? -5, 10 a ? 5 failed", "10 a ada -5", [("refund", "ada", 5, 3)]),
        ("10 a ? -5 reversed", "", [("refund", None, 5, 2)]),
        ("10 a ? -5 reversed", "10 a ada -5", [("status_differs", "ada", 5, 2)]),
        (
            "10 a ? 5 chargeback",
            "10 a ada 5",
            [("chargeback", "ada", 5, 2), ("missing_in_statement", "ada", 5, None)],
        ),
        (
            "10 a ? 5 refund, 10 b ? -5",
            "10 a ada 5, 10 b bob -5",
            [("refund", "ada", 5, 2), ("missing_in_statement", "ada", 5, None)],
        ),
        ("10 a ada -5 fee", "10 a ada -5", [("missing_in_statement", "ada", 5, None)]),
        ("11 a ada 5, 20 c ada 5", "11 a ada 5", [("not_compared", None, 0, None)]),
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


@pytest.mark.parametrize(
    "row", ["a ada 5 failed", "b ada 5 pending", "a ada -1 fee", "a ada -5 refund failed"]
)
def test_a_row_that_moved_no_player_s_money_is_ignored_and_counted(row):
    comparison = compared(f"10 {row}, 10 a ada 5", "10 a ada 5")
    assert [line.row for line, _ in comparison.agreed] == [3]
    assert (comparison.ignored, comparison.outside_period, comparison.breaks) == (1, 0, [])


def test_a_transfer_that_another_statement_listed_is_not_missing():
    found = compared("", "10 a ada 5, 10 a bob 5", elsewhere={("ada", "a")}).breaks
    assert [(each.kind, each.player) for each in found] == [("missing_in_statement", "bob")]


def test_a_break_states_amounts_in_the_store_s_decimals():
    [mismatch] = compared("10 a ada 150050", "10 a ada 5").breaks
    assert mismatch.detail == "The statement has 1500.50 EUR, and the log 0.05 EUR."
