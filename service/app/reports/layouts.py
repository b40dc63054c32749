"""Reading a statement as ops last said that its provider's files are to be read."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from service.adapters.database.statements import StatementLayout
from service.adapters.statements.cells import UnreadableStatement
from service.adapters.statements.header import UNUSED, Preview
from service.adapters.statements.reader import Hints, read_statement
from service.domain.ledger.period import Period
from service.domain.ledger.statements.entries import StatementLine
from service.domain.money import Money


def hints_in(asked: Mapping[str, Any]) -> Hints:
    words = (pair.split(":", 1) for pair in asked["word"])
    return Hints(
        columns=dict(pair.split(":", 1) for pair in asked["column"]),
        words={word.casefold(): meaning for meaning, word in words},
        date_order=asked.get("date_order"),
        decimal_mark=asked.get("decimal_mark"),
    )


def read_as_remembered(
    file: bytes, money: Money, given: Hints, earlier: StatementLayout | None, period: Period | None
) -> tuple[list[StatementLine], Preview, Hints]:
    """The hints that were used come with the reading. Those `given` win over remembered ones.

    If the header has changed, only the columns that it still has are remembered. So a status column
    that a provider adds is read, although ops once said that there was none.
    """

    def read(remembered: Hints) -> tuple[list[StatementLine], Preview, Hints]:
        hints = _overlaid(remembered, given)
        return *read_statement(file, money, hints, period), hints

    if earlier is None:
        return read(Hints())
    try:
        reading = read(earlier.hints)
        if (names := reading[1].names) == earlier.names:
            return reading
    except UnreadableStatement as refusal:
        preview = refusal.context.get("preview")
        if not isinstance(preview, Preview) or (names := preview.names) == earlier.names:
            raise
    present = {field: name for field, name in earlier.hints.columns.items() if name in names}
    return read(replace(earlier.hints, columns=present))


def _overlaid(under: Hints, over: Hints) -> Hints:
    free = {f: name for f, name in under.columns.items() if name not in _named(over)}
    return Hints(
        {**free, **over.columns},
        {**under.words, **over.words},
        over.date_order or under.date_order,
        over.decimal_mark or under.decimal_mark,
    )


def _named(hints: Hints) -> set[str]:
    return set(hints.columns.values()) - {UNUSED}
