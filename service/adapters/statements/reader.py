"""A provider's file as a list of transfers: the same list however the file was saved, or a
refusal that names the row and the cause."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from service.adapters.statements.amounts import DecimalMark, amounts
from service.adapters.statements.columns import columns
from service.adapters.statements.dates import DateOrder, dates
from service.adapters.statements.grid import Cell, grids, unreadable
from service.adapters.statements.header import find_header
from service.domain.ledger.period import Period
from service.domain.ledger.statements.entries import Direction, Line
from service.domain.money import Money

_DIRECTIONS: dict[str, Direction] = {
    **dict.fromkeys(("deposit", "deposits", "credit", "cr", "in", "payin"), "deposit"),
    **dict.fromkeys(
        ("withdrawal", "withdrawals", "withdraw", "debit", "dr", "out", "payout"), "withdrawal"
    ),
}
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
_SPREADSHEET_DIGITS = 15


@dataclass(frozen=True)
class Hints:
    """What the sender knows of the file. Each is needed only where the file leaves a doubt."""

    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
    period: Period | None = None


def read_statement(file: bytes, money: Money, hints: Hints) -> list[Line]:
    found = columns(find_header(grids(file), hints.columns))
    days = dates(found["date"], hints.date_order, hints.period)
    signed = amounts(found["amount"], money, hints.decimal_mark)
    return [
        Line(
            row=row,
            date=days[index],
            reference=_reference(row, reference),
            player=_text(found["player"][index][1]) or None if "player" in found else None,
            type=_direction(
                row, found["type"][index][1] if "type" in found else None, signed[index]
            ),
            amount=abs(signed[index]),
        )
        for index, (row, reference) in enumerate(found["reference"])
    ]


def _reference(row: int, cell: Cell) -> str:
    too_long = isinstance(cell, Decimal) and cell.adjusted() >= _SPREADSHEET_DIGITS
    if cell == "" or too_long or _ROUNDED.fullmatch(str(cell)):
        cause = "was rounded by a spreadsheet. Use the provider's own file, or import it as text"
        raise unreadable(row, "reference", cell, cause)
    return _text(cell)


def _text(cell: Cell) -> str:
    return f"{cell:f}" if isinstance(cell, Decimal) else cell


def _direction(row: int, cell: Cell | None, amount: int) -> Direction:
    if cell is None:
        return "withdrawal" if amount < 0 else "deposit"
    direction = _DIRECTIONS.get(re.sub(r"[\W_]", "", str(cell).casefold()))
    if direction is None:
        cause = "is neither deposit nor withdrawal. To go by the amounts' signs, map type:none"
        raise unreadable(row, "type", cell, cause)
    if direction == "deposit" and amount < 0:
        cause = "has a negative amount. If it is a reversal, make it a withdrawal"
        raise unreadable(row, "type", cell, cause)
    return direction
