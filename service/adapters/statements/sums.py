"""Each row's signed amount and its currency, from whichever columns the statement has for them."""

import re
from collections.abc import Mapping
from decimal import Decimal

from service.adapters.statements.amounts import Amount, DecimalMark, amounts
from service.adapters.statements.cells import Column, UnreadableStatement
from service.adapters.statements.currencies import foreign
from service.adapters.statements.header import Header
from service.domain.money import Money

_UNUSED = re.compile(r"[\W_]*|n\W?a\W?|nil|null|none|nan", re.IGNORECASE)
_NOTHING = Decimal(0)


def signed_amounts(
    found: Mapping[str, Column], header: Header, money: Money, mark: DecimalMark | None
) -> list[Amount]:
    """Of net and fee this gives the net: see `fees`."""
    form = header.amount_form
    if form == ("debit", "credit"):
        read = _debits_and_credits(found["debit"], found["credit"], money, mark)
    else:
        read = amounts([found[form[0]]], money, mark)[0]
    units = header.units or ([] if "currency" in found else [header.currency])
    heading = next(filter(None, (foreign(unit, money) for unit in units)), None)
    if "currency" not in found and not heading:
        return read
    cells = found["currency"].cells if "currency" in found else [""] * len(read)
    stated = {cell: foreign(str(cell)[:12], money) or heading for cell in set(cells)}
    return [Amount(a.value, stated[c] or a.currency) for a, c in zip(read, cells, strict=True)]


def fees(found: Mapping[str, Column], money: Money, mark: DecimalMark | None) -> list[int]:
    """What the provider kept of each row, however the file signs it."""
    _, read = amounts([found["net"], _zero_if_unused(found["fee"])], money, mark)
    return [abs(fee.value) for fee in read]


def refunded(
    found: Mapping[str, Column], form: tuple[str, ...], money: Money, mark: DecimalMark | None
) -> list[int]:
    """How much of each row has been given back."""
    *_, read = amounts([_zero_if_unused(found[name]) for name in (*form, "refunded")], money, mark)
    return [abs(part.value) for part in read]


def _debits_and_credits(
    debit: Column, credit: Column, money: Money, mark: DecimalMark | None
) -> list[Amount]:
    filled = [_zero_if_unused(debit), _zero_if_unused(credit)]
    for row, *cells in zip(debit.rows, *(column.cells for column in filled), strict=True):
        if all(cell is _NOTHING for cell in cells):
            raise UnreadableStatement(f"Row {row} has neither a debit nor a credit.")
    debits, credits_ = amounts(filled, money, mark)
    # Some banks write every debit with a minus. Among others without one, a minus undoes a debit.
    sign = -1 if any(each.value > 0 for each in debits) else 1
    for row, out, paid_in in zip(debit.rows, debits, credits_, strict=True):
        if out.value and paid_in.value:
            raise UnreadableStatement(
                f"Row {row} has both a debit and a credit. Give each a row of its own."
            )
    return [
        Amount(sign * out.value, out.currency) if out.value else paid_in
        for out, paid_in in zip(debits, credits_, strict=True)
    ]


def _zero_if_unused(column: Column) -> Column:
    unused = {c for c in column.distinct() if _UNUSED.fullmatch(str(c))}
    return Column(column.name, column.rows, [_NOTHING if c in unused else c for c in column.cells])
