"""A provider's file as a list of transfers: the same list however the file was saved, or a
refusal that names the row and the cause."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from service.adapters.statements.amounts import DecimalMark
from service.adapters.statements.cells import Cell, Column, UnreadableStatement, unreadable
from service.adapters.statements.columns import columns
from service.adapters.statements.dates import DateOrder, dates, possible_days
from service.adapters.statements.grid import grids
from service.adapters.statements.header import Header, Preview, find_header
from service.adapters.statements.meanings import meanings, suits
from service.adapters.statements.sums import fees, signed_amounts
from service.domain.ledger.period import Period
from service.domain.ledger.statements.entries import StatementLine
from service.domain.money import Money

_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
_SPREADSHEET_DIGITS = 15


@dataclass(frozen=True)
class Hints:
    """What the sender knows of the file. Each is needed only where the file leaves a doubt.

    `columns` maps a field to its column's name, and `words` a cell to its meaning.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    words: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None


def read_statement(
    file: bytes, money: Money, hints: Hints, period: Period | None = None
) -> tuple[list[StatementLine], Preview]:
    """A refusal carries the preview too, once the file has been split into rows."""
    header, preview = find_header(grids(file), hints.columns)
    try:
        header.check()
        found = columns(header)
        for name in [name for name in found if _holds_something_else(header, name, found[name])]:
            del found[name]
            preview.columns.pop(name, None)
        return _lines(found, header.amount_form, money, hints, period), preview
    except UnreadableStatement as refusal:
        refusal.context = {**refusal.context, "preview": preview}
        raise


def _holds_something_else(header: Header, name: str, column: Column) -> bool:
    if not header.is_doubtful(name):
        return False
    if name == "currency":  # Valuta is the currency in Italian, and the value date in German
        return any(map(possible_days, column.distinct()))
    return not suits(name, column)


def _lines(
    found: dict[str, Column],
    form: tuple[str, ...],
    money: Money,
    hints: Hints,
    period: Period | None,
) -> list[StatementLine]:
    days = dates(found["date"], hints.date_order, period)
    amounts = signed_amounts(found, form, money, hints.decimal_mark)
    words = {word.strip().casefold(): meaning for word, meaning in hints.words.items()}
    meant = meanings(found, [amount.value for amount in amounts], words)
    kept = fees(found, money, hints.decimal_mark) if "fee" in form else [0] * len(days)
    players = found["player"].cells if "player" in found else [""] * len(days)
    return [
        StatementLine(
            row=row,
            date=day,
            reference=_text(reference) if meaning.kind == "fee" else _reference(row, reference),
            player=_text(player) or None,
            type=meaning.type,
            amount=abs(abs(amount.value) + (fee if meaning.type == "deposit" else -fee)),
            kind=meaning.kind,
            status=meaning.status,
            currency=amount.currency,
        )
        for (row, reference), day, player, meaning, amount, fee in zip(
            found["reference"], days, players, meant, amounts, kept, strict=True
        )
    ]


def _reference(row: int, cell: Cell) -> str:
    too_long = isinstance(cell, Decimal) and cell.adjusted() >= _SPREADSHEET_DIGITS
    if cell == "" or too_long or _ROUNDED.fullmatch(str(cell)):
        cause = "was rounded by a spreadsheet. Use the provider's own file, or import it as text"
        raise unreadable(row, "reference", cell, cause)
    return _text(cell)


def _text(cell: Cell) -> str:
    return f"{cell:f}" if isinstance(cell, Decimal) else cell
