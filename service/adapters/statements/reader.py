"""A provider's file as a list of transfers: the same list however the file was saved, or a
refusal that names the row and the cause."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from msgspec.structs import replace

from service.adapters.statements.amounts import DecimalMark
from service.adapters.statements.cells import Cell, Column, UnreadableStatement, unreadable
from service.adapters.statements.columns import columns
from service.adapters.statements.dates import DateOrder, dates, possible_days
from service.adapters.statements.grid import grids
from service.adapters.statements.header import Header, Preview, find_header
from service.adapters.statements.meanings import Meaning, meanings, suits
from service.adapters.statements.sums import fees, refunded, signed_amounts
from service.adapters.statements.unread import UnreadColumns, offered
from service.domain.ledger.period import Period
from service.domain.ledger.statements.entries import Direction, StatementLine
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
        found = columns(header, unread := UnreadColumns(header, money))
        for name in [name for name in found if _holds_something_else(header, name, found[name])]:
            del found[name]
            preview.columns.pop(name, None)
        lines = _lines(found, header, money, hints, period)
        unread.check(lines, found)
        if "refunded" in found:
            parts = refunded(found, header.amount_form, money, hints.decimal_mark)
            lines = list(_with_refunds(lines, parts))
        return lines, preview
    except UnreadableStatement as refusal:
        refusal.context = {**refusal.context, "preview": offered(preview, hints.columns)}
        raise


def _holds_something_else(header: Header, name: str, column: Column) -> bool:
    if not header.is_doubtful(name):
        return False
    if name == "currency":  # Valuta is the currency in Italian, and the value date in German
        return any(map(possible_days, column.distinct()))
    return not suits(name, column)


def _lines(
    found: dict[str, Column],
    header: Header,
    money: Money,
    hints: Hints,
    period: Period | None,
) -> list[StatementLine]:
    form, days = header.amount_form, dates(found["date"], hints.date_order, period)
    blank = _fill_blank_amounts(found, form)
    amounts = signed_amounts(found, header, money, hints.decimal_mark)
    words = {word.strip().casefold(): meaning for word, meaning in hints.words.items()}
    meant = meanings(found, [amount.value for amount in amounts], words)
    for at in (at for at in blank if _needs_figures(meant[at])):
        row = found["date"].rows[at]
        if "debit" in form:
            raise UnreadableStatement(f"Row {row} has neither a debit nor a credit.")
        raise UnreadableStatement(f"Row {row}: the amount is missing.")
    kept = fees(found, money, hints.decimal_mark) if "fee" in form else [0] * len(days)
    players = found["player"].cells if "player" in found else [""] * len(days)
    return [
        StatementLine(
            row=row,
            date=day,
            reference=_reference(row, reference) if _needs_figures(meaning) else _text(reference),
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


def _with_refunds(lines: list[StatementLine], parts: list[int]) -> Iterator[StatementLine]:
    """What was given back of a completed payment is a line too, unless it has a row of its own."""
    listed = {line.reference for line in lines if line.kind == "refund" and line.status != "failed"}
    for line, part in zip(lines, parts, strict=True):
        yield line
        paid = (line.kind, line.status) == ("payment", "completed")
        if part and paid and line.reference not in listed:
            back: Direction = "withdrawal" if line.type == "deposit" else "deposit"
            yield replace(line, type=back, kind="refund", amount=part)


def _fill_blank_amounts(found: dict[str, Column], form: tuple[str, ...]) -> list[int]:
    """Write 0 where a row has no amount but a type or status that may say why. Gives the places."""
    cells = [found[name].cells for name in form if name != "fee"]
    words = [found[name].cells for name in ("type", "status") if name in found]
    blank = [at for at, row in enumerate(zip(*cells, strict=True)) if set(row) == {""}]
    blank = [at for at in blank if any(column[at] for column in words)]
    for at in blank:
        cells[0][at] = Decimal(0)
    return blank


def _needs_figures(meaning: Meaning) -> bool:
    """Providers leave out the reference or the amount of a fee, and of a payment that failed."""
    return meaning.kind != "fee" and meaning.status != "failed"


def _reference(row: int, cell: Cell) -> str:
    too_long = isinstance(cell, Decimal) and cell.adjusted() >= _SPREADSHEET_DIGITS
    if cell == "" or too_long or _ROUNDED.fullmatch(str(cell)):
        cause = "was rounded by a spreadsheet. Use the provider's own file, or import it as text"
        raise unreadable(row, "reference", cell, cause)
    return _text(cell)


def _text(cell: Cell) -> str:
    return f"{cell:f}" if isinstance(cell, Decimal) else cell
