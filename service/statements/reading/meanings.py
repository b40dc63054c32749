"""What each row is: which way the money went, of what kind it was, and whether it went through.

A word that is not known is asked about, and never guessed at.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple, cast

from schemas.statements import MEANINGS, WALLET_MEANINGS
from service.statements.matching.entries import CALLS, Direction, Kind, Status, Way
from service.statements.reading.cells import Column, UnreadableStatement, distinct
from service.statements.reading.layouts import Layout, usual_meanings

# Of several meanings the first wins: "Chargeback fee" is a fee, and "Not paid" has failed.
_KINDS: tuple[Kind, ...] = ("internal", "fee", "chargeback", "refund")
_WAYS: tuple[Direction, ...] = ("withdrawal", "deposit")
_STATUSES: tuple[Status, ...] = ("failed", "reversed", "pending", "completed")


class Stated(NamedTuple):
    """What a row's words say. `way` is its type's, and `direction` its own column's."""

    kind: Kind
    status: Status
    way: Way | None
    direction: Direction | None
    failed_by_type: bool

    @property
    def moves_players_money(self) -> bool:
        return self.kind not in ("fee", "internal")


def stated(columns: Mapping[str, Column], layout: Layout, signed: bool) -> dict[int, Stated]:
    """What the words of each row say, by its number. A `signed` file shows the way otherwise."""
    blank = dict.fromkeys(columns["date"], "")
    used = [columns.get(field, blank) for field in ("type", "note", "direction", "status")]
    also = [] if layout.of_wallet else [*_STATUSES, *["method"] * signed]
    types = _read("type", used[0], layout, *also)
    directions = _read("direction", used[2], layout)
    notes = {cell: layout.meanings(cell) for cell in distinct(used[1])} if layout.words else {}
    known = statuses("status", used[3], layout)

    @cache
    def of(type_: str, note: frozenset[str], direction: str, status: str) -> Stated:
        said = types[type_] | note
        by_type = _first(_STATUSES[:-1], said)
        return Stated(
            cast(Kind, _first(_KINDS, said) or "payment"),
            cast(Status, by_type or known[status]),
            cast(Way | None, _first((*CALLS, *_WAYS), said)),
            cast(Direction | None, _first(_WAYS, directions[direction])),
            by_type == "failed",
        )

    cells = zip(blank, *(column.values() for column in used), strict=True)
    return {row: of(t, frozenset(notes.get(n, ())), d, s) for row, t, n, d, s in cells}


def statuses(field: str, column: Column, layout: Layout) -> dict[str, Status]:
    """The status that each cell gives."""
    read = _read(field, column, layout)
    return {
        cell: cast(Status, _first(_STATUSES, said) or "completed") for cell, said in read.items()
    }


def movements(rows: Iterable[tuple[Stated, int]]) -> dict[tuple[Stated, int], Stated]:
    """Each row's words as its amount's sign, -1, 0 or 1, settles them. `way` is then the money's.

    A deposit that goes out, or a withdrawal that comes in, undoes an earlier one. A wallet's call
    goes by its type alone, since wallets disagree on which side a minus stands for.
    """
    outward = {(row, sign): sign < 0 or row.direction == "withdrawal" for row, sign in rows}
    paid_out = {row.way for (row, _), out in outward.items() if out and row.kind == "payment"}
    settled = {}
    for (row, sign), out in outward.items():
        meant = row
        if row.kind != "payment":
            out = out or not any(outward.values())
        elif row.way == "withdrawal" and not (sign and "withdrawal" in paid_out):
            out = True  # a file may write every amount without a minus
        elif row.way and out != (row.way == "withdrawal"):
            # In "Payout failed" it is not the money's return that failed.
            status = "completed" if row.failed_by_type else row.status
            meant = row._replace(kind="refund", status=status)
        way: Direction = "withdrawal" if out else "deposit"
        settled[row, sign] = row if row.way in CALLS else meant._replace(way=way)
    return settled


def is_type(cell: str) -> bool:
    return bool(usual_meanings(cell) & {"payment", *_KINDS, *_WAYS})


def _read(field: str, column: Column, layout: Layout, *also: str) -> dict[str, set[str]]:
    """The meanings of each cell. A call's type must not be empty, nor a status among others."""
    meanings = (WALLET_MEANINGS if layout.of_wallet else MEANINGS)[field]
    cells, possible = distinct(column), {*meanings, *also}
    needed = (field == "status" and len(cells) > 1) or (field == "type" and layout.of_wallet)
    letters = {cell.casefold() for cell in cells}
    read = {}
    for cell in cells:
        said = layout.meanings(cell) & possible
        if not said and not (layout.name and field == "type"):
            said = _usually(field, cell, letters) & possible
        if not said and (cell or needed):
            raise _unknown(field, column, cell, meanings)
        read[cell] = said
    return read


def _usually(field: str, cell: str, letters: set[str]) -> set[str]:
    if cell.casefold() == "d" and (field == "direction" or letters & {"w", "c"}):
        return {"deposit" if "w" in letters else "withdrawal"}  # beside C it is a debit
    said = usual_meanings(cell)
    return said | {"reversed"} if field == "status" and said & {"refund", "chargeback"} else said


def _first(meanings: Iterable[str], said: set[str]) -> str | None:
    return next((meaning for meaning in meanings if meaning in said), None)


def _unknown(field: str, column: Column, cell: str, meanings: Iterable[str]) -> UnreadableStatement:
    row = next(row for row, each in column.items() if each == cell)
    needed = set(meanings) >= set(CALLS)
    way_out = "" if needed else f" Or leave the column out, with the column option {field}:none."
    refusal = UnreadableStatement(
        f"Row {row}: the {field} {cell[:60]!r} is not a known one. Say what it means with the word "
        f"option, as MEANING:{cell[:60]} with one of {', '.join(meanings)}.{way_out}"
    )
    refusal.context = {"unknown_word": {"field": field, "word": cell}}
    return refusal
