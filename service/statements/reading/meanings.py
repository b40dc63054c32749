"""What each row is: which way the money went, of what kind it was, and whether it went through.

A word that is not known is asked about, and never guessed at.
"""

from collections.abc import Iterable, Set
from typing import NamedTuple

from schemas.statements import MEANINGS, WALLET_MEANINGS
from service.statements.matching.entries import CALLS, Direction, Kind, Status, Way
from service.statements.reading.cells import BadRow, T, Table, bad_cell
from service.statements.reading.layouts import Layout, usual_meanings

# Of several meanings the first wins: "Chargeback fee" is a fee, and "Not paid" has failed.
_KINDS: tuple[Kind, ...] = ("internal", "fee", "chargeback", "refund")
_DIRECTIONS: tuple[Direction, ...] = ("withdrawal", "deposit")
_WAYS: tuple[Way, ...] = (*CALLS, *_DIRECTIONS)
_STATUSES: tuple[Status, ...] = ("failed", "reversed", "pending", "completed")


class Stated(NamedTuple):
    """What a row's words say. `way` comes from its type, and `direction` from that column."""

    kind: Kind
    status: Status
    way: Way | None
    direction: Direction | None
    failed_by_type: bool

    def moves_players_money(self) -> bool:
        return self.kind not in ("fee", "internal")


def stated(table: Table, layout: Layout, signed: bool) -> list[Stated]:
    """What the words of each row say. In a `signed` file, a type need not give the direction."""
    also = [] if layout.of_wallet else [*_STATUSES, *["method"] * signed]
    types = _meanings(table, "type", layout, *also)
    notes = table.read(lambda cell: layout.meanings(cell) if cell else frozenset(), table["note"])
    directions = _meanings(table, "direction", layout)

    def read(type_: Set[str], note: Set[str], direction: Set[str], status: Status) -> Stated:
        said = type_ | note
        kind, by_type = _first(_KINDS, said) or "payment", _first(_STATUSES[:-1], said)
        ways = _first(_WAYS, said), _first(_DIRECTIONS, direction)
        return Stated(kind, by_type or status, *ways, failed_by_type=by_type == "failed")

    return table.read(read, types, notes, directions, statuses(table, "status", layout))


def statuses(table: Table, field: str, layout: Layout) -> list[Status]:
    said = _meanings(table, field, layout)
    return table.read(lambda each: _first(_STATUSES, each) or "completed", said)


def movements(table: Table, words: list[Stated], signs: list[int]) -> list[Stated]:
    """Settle which `way` each row's money went, from its words and its amount's sign.

    A deposit that goes out, or a withdrawal that comes in, undoes an earlier one. A wallet's call
    goes by its type alone, since wallets disagree on which side a minus stands for.
    """
    rows = set(zip(words, signs, strict=True))
    outward = {(row, sign): sign < 0 or row.direction == "withdrawal" for row, sign in rows}
    paid_out = {row.way for (row, _), out in outward.items() if out and row.kind == "payment"}
    deposits = {sign for row, sign in rows if (row.way, row.kind) == ("deposit", "payment")}
    first_signs: dict[Way | None, int] = {}

    def settle(row: Stated, sign: int) -> Stated:
        if row.way in CALLS:
            if sign and first_signs.setdefault(row.way, sign) != sign:
                raise BadRow(
                    f"this {row.way} has another sign than those above it, so it may undo one."
                    " Give it the type that says which way its money went"
                )
            return row
        out = outward[row, sign]
        if row.kind != "payment":
            out = out or not any(outward.values())
        elif row.way == "deposit" and deposits - {0} == {-1}:
            cause = "has a negative amount, as every deposit has. To go by the signs, map type:none"
            raise bad_cell("type", table["type"][words.index(row)], cause)
        elif row.way == "withdrawal" and not (sign and "withdrawal" in paid_out):
            out = True  # a file may write every amount without a minus
        elif row.way and out != (row.way == "withdrawal"):
            # In "Payout failed" it is not the money's return that failed.
            status = "completed" if row.failed_by_type else row.status
            row = row._replace(kind="refund", status=status)
        return row._replace(way="withdrawal" if out else "deposit")

    return table.read(settle, words, signs)


def is_type(cell: str) -> bool:
    return bool(usual_meanings(cell) & {"payment", *_KINDS, *_DIRECTIONS})


def _meanings(table: Table, field: str, layout: Layout, *also: str) -> list[frozenset[str]]:
    """The meanings of each cell. An empty one is refused as a call's type, or among statuses."""
    meanings = (WALLET_MEANINGS if layout.of_wallet else MEANINGS)[field]
    cells, possible = {cell.casefold() for cell in set(table[field])}, frozenset((*meanings, *also))
    of_call = field == "type" and layout.of_wallet

    def read(cell: str) -> frozenset[str]:
        if not (cell or of_call or (field == "status" and field in table)):
            return frozenset()
        said = possible & layout.meanings(cell)
        if not said and not (layout.name and field == "type"):
            said = possible & _usually(field, cell, cells)
        if said or (field == "status" and cells == {""}):
            return said
        way_out = (
            "" if of_call else f". Or leave the column out, with the column option {field}:none"
        )
        raise BadRow(
            f"the {field} {cell[:60]!r} is not a known one. Say what it means with the word "
            f"option, as MEANING:{cell[:60]} with one of {', '.join(meanings)}{way_out}",
            unknown_word={"field": field, "word": cell},
        )

    return table.read(read, table[field])


def _usually(field: str, cell: str, column: set[str]) -> set[str]:
    if cell.casefold() == "d" and (field == "direction" or column & {"w", "c"}):
        return {"deposit" if "w" in column else "withdrawal"}  # beside C it is a debit
    said = usual_meanings(cell)
    return said | {"reversed"} if field == "status" and said & {"refund", "chargeback"} else said


def _first(meanings: Iterable[T], said: Set[str]) -> T | None:
    return next((meaning for meaning in meanings if meaning in said), None)
