"""What each row is: which way the money went, of what kind it was, and whether it went through."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, cast, get_args

from service.adapters.statements import vocabulary
from service.adapters.statements.cells import Cell, Column, UnreadableStatement, unreadable
from service.domain.ledger.statements.entries import Direction, Kind, Status

Words = Mapping[str, str]  # the sender's own: a cell, in lower case, and its meaning


class Meaning(NamedTuple):
    type: Direction
    kind: Kind
    status: Status


class _Type(NamedTuple):
    way: str | None
    kind: str
    status: str | None
    known: bool


def meanings(found: Mapping[str, Column], amounts: list[int], words: Words) -> list[Meaning]:
    """`amounts` are negative where the money went out, if the file has signs at all."""
    blank = Column("", found["date"].rows, [""] * len(amounts))
    signed = "debit" in found or any(amount < 0 for amount in amounts)
    outward = [amount < 0 for amount in amounts]
    if "direction" in found:
        ways = _ways(found["direction"], words, signed)
        outward = [out or way == "withdrawal" for out, way in zip(outward, ways, strict=True)]
        signed = True
    column = found.get("type", blank)
    types = _types(column, words, signed or "type" not in found)
    statuses = _statuses(found["status"], words) if "status" in found else [None] * len(amounts)
    sums = list(zip(types, outward, amounts, strict=True))
    signs = {(t.way, out) for t, out, amount in sums if t.kind == "payment" and amount}
    outward = [out or (not amount and t.way == "withdrawal") for t, out, amount in sums]
    if ("deposit", True) in signs and ("deposit", False) not in signs:
        at = next(n for n, t in enumerate(types) if t.way == "deposit" and outward[n])
        cause = "has a negative amount, as every deposit has. To go by the signs, map type:none"
        raise unreadable(column.rows[at], "type", column.cells[at], cause)
    rows = list(zip(types, outward, statuses, strict=True))
    read = {row: _meaning(*row, signs) for row in set(rows)}
    return [read[row] for row in rows]


def suits(field: str, column: Column) -> bool:
    """Whether a column of doubtful name holds types, or statuses."""
    cells = column.distinct()
    if field == "status":
        return any(map(vocabulary.status_of, cells))
    return all(len(str(cell).split()) <= 2 and _type(cell, {}).known for cell in cells)


def _meaning(
    stated: _Type, outward: bool, status: str | None, signs: set[tuple[str | None, bool]]
) -> Meaning:
    """A deposit that goes out, or a withdrawal that comes in, undoes an earlier one."""
    kind, minus_shown = stated.kind, any(out for _, out in signs)
    if kind != "payment":
        outward = outward or not minus_shown
    elif stated.way == "withdrawal" and ("withdrawal", True) not in signs:
        outward = True
    elif stated.way and outward != (stated.way == "withdrawal"):
        kind = "refund"
        if stated.status == "failed":  # in "Payout failed" it is not the money's return that failed
            stated = stated._replace(status=None)
    return Meaning(
        "withdrawal" if outward else "deposit",
        cast(Kind, kind),
        cast(Status, stated.status or status or "completed"),
    )


def _types(column: Column, words: Words, signed: bool) -> list[_Type]:
    words = {**_letter_d(column), **words}
    read = {}
    for cell, row in column.distinct().items():
        read[cell] = _type(cell, words)
        if not (read[cell].known or signed):
            raise _unknown(row, "type", cell, "is neither deposit nor withdrawal", "deposit")
    return [read[cell] for cell in column.cells]


def _type(cell: Cell, words: Words) -> _Type:
    if (given := words.get(_key(cell))) in get_args(Direction):
        return _Type(given, "payment", None, True)
    kind = given if given in get_args(Kind) else vocabulary.kind_of(cell)
    way, status = vocabulary.way_of(cell), vocabulary.status_in_type(cell)
    known = bool(kind or way or status) or vocabulary.is_payment(cell)
    return _Type(way, kind or "payment", status, known)


def _ways(column: Column, words: Words, signed: bool) -> list[str | None]:
    words = {"d": "withdrawal", "a": "deposit", **_letter_d(column), **words}  # A: avere, abono
    read = _reader(words, get_args(Direction), vocabulary.way_of)
    ways = {cell: read(cell) for cell in column.distinct()}
    for cell, row in column.distinct().items():
        if ways[cell] is None and not signed:
            raise _unknown(row, "direction", cell, "is neither in nor out", "deposit")
    return [ways[cell] for cell in column.cells]


def _letter_d(column: Column) -> dict[str, str]:
    """D is a deposit beside W, and a debit beside C."""
    letters = {_key(cell) for cell in column.distinct()}
    return {"d": "deposit"} if "w" in letters else {"d": "withdrawal"} if "c" in letters else {}


def _statuses(column: Column, words: Words) -> list[str | None]:
    read = _reader(words, get_args(Status), vocabulary.status_of)
    statuses = {cell: read(cell) for cell in column.distinct()}
    for cell, row in column.distinct().items():
        if statuses[cell] is None and any(column.cells):
            raise _unknown(row, "status", cell, "is not a known one", "completed")
    return [statuses[cell] for cell in column.cells]


def _reader(
    words: Words, possible: tuple[str, ...], known: Callable[[Cell], str | None]
) -> Callable[[Cell], str | None]:
    return lambda cell: given if (given := words.get(_key(cell))) in possible else known(cell)


def _key(cell: Cell) -> str:
    return str(cell).casefold()


def _unknown(row: int, field: str, cell: Cell, cause: str, example: str) -> UnreadableStatement:
    word = str(cell)
    refusal = UnreadableStatement(
        f"Row {row}: the {field} {word[:60]!r} {cause}. Say what it means with the word option, as "
        f"in {example}:{word[:60]}, or leave the column out with the column option {field}:none."
    )
    refusal.context = {"unknown_word": {"field": field, "word": word}}
    return refusal
