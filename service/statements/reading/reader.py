"""A provider's or a wallet's file as a list of lines: the same list however the file was saved, or
a refusal that names the row and the cause."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, compress
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from service.domain.brands import UTC
from service.domain.ledger.period import Period
from service.domain.money import Money
from service.statements.matching.entries import Kind, StatementLine
from service.statements.reading.amounts import Amounts
from service.statements.reading.body import read_table
from service.statements.reading.cells import BadRow, Table, UnreadableStatement, bad_cell
from service.statements.reading.currencies import foreign
from service.statements.reading.dates import dates, possible_days
from service.statements.reading.doubts import Doubts
from service.statements.reading.grid import grids
from service.statements.reading.header import Header, Preview, find_header
from service.statements.reading.layouts import Layout
from service.statements.reading.meanings import Stated, is_type, movements, stated, statuses

_LOST_REFERENCE = re.compile(r"|\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_MINUS = re.compile("[-(\u2212\u2013]")
_GIVEN_BACK: dict[str, Kind] = {"refunded": "refund", "disputed": "chargeback"}
_Figures = dict[str, list[int | None]]  # by field


class Statement(NamedTuple):
    """A file as it was read. `layout` is kept for later files; with no provider, only its words."""

    lines: list[StatementLine]
    preview: Preview
    layout: Layout


def read_statement(
    file: bytes,
    money: Money,
    given: Layout,
    saved: Sequence[Layout] = (),
    period: Period | None = None,
    zone: str = UTC,
) -> Statement:
    """Read a file. The `given` layout wins over a `saved` one, and a refusal carries a preview."""
    header = find_header(grids(file), given, list(saved))
    preview = header.preview()
    try:
        header.check(given)
        table = read_table(header, doubts := Doubts(header, money))
        _settle_fields(table, header)
        lines = _lines(table, header, money, period, zone)
        doubts.check(lines, preview)
    except UnreadableStatement as refusal:
        refusal.context = {**refusal.context, "preview": preview}
        raise
    kept = header.said if given.provider else Layout(words=header.said.words)
    return Statement(lines, preview, replace(kept, header=header.names))


def _settle_fields(table: Table, header: Header) -> None:
    """Drop a currency column that holds dates, and take a note that holds types for the type."""
    if any(map(possible_days, set(table["currency"]))):
        del table["currency"]  # Valuta is the currency in Italian, and the value date in German
    lacks_type = not (header.layout.name or "type" in {*table, *header.said.columns})
    if lacks_type and "note" in table and all(map(is_type, set(table["note"]))):
        table["type"] = table.pop("note")  # a Description of known words alone


def _lines(
    table: Table, header: Header, money: Money, period: Period | None, zone: str
) -> list[StatementLine]:
    layout, form = header.layout, header.amount_form
    days = dates(table, layout.date_order, period, zone)
    signed = "debit" in table or "direction" in table or _MINUS.search("".join(table[form[0]]))
    words = stated(table, layout, bool(signed))
    for kind in (field for field in header.kind_fields if field in table):
        table.read(partial(_check_kind, header.names[header.places[kind]]), words, table[kind])

    # The amount of a fee is not read: it may be finer than a cent.
    wanted = table.read(Stated.moves_players_money, words)
    fields = [*form, *(field for field in _GIVEN_BACK if field in table)]
    cells = chain.from_iterable(compress(table[field], wanted) for field in fields)
    reader = Amounts(cells, money, layout.decimal_mark)
    figures = {field: table.read(reader.value, table[field], wanted) for field in fields}
    sums = _debits_and_credits(table, figures) if "debit" in form else figures[form[0]]
    if None in sums or any(map(_LOST_REFERENCE.fullmatch, table["reference"])):
        table.read(_check_complete, words, sums, table["reference"])
    words = movements(table, words, [(1 if each > 0 else -1) if each else 0 for each in sums])
    amounts = [abs(each or 0) for each in sums]
    if "fee" in form:
        amounts = table.read(_gross, words, amounts, figures["fee"])

    heading = foreign(header.currency(), money)
    currencies = table.read(lambda cell: foreign(cell[:12], money) or heading, table["currency"])
    for field in form if reader.foreign else ():
        currencies = [
            a or reader.foreign.get(b) for a, b in zip(currencies, table[field], strict=True)
        ]
    players = table.read(lambda cell: cell or None, table["player"])
    ways, kinds, states = (map(attrgetter(name), words) for name in ("way", "kind", "status"))
    columns = (days, table["reference"], players, ways, amounts, kinds, states, currencies)
    lines = list(map(StatementLine, table.rows, *columns))
    return sorted([*lines, *_given_back(lines, table, figures, layout)], key=attrgetter("row"))


def _debits_and_credits(table: Table, figures: _Figures) -> list[int | None]:
    """Each row's amount, negative where the money went out."""
    # Some banks write every debit with a minus. Among others without one, a minus undoes a debit.
    sign = -1 if any(each and each > 0 for each in figures["debit"]) else 1

    def signed(debit: int | None, credit: int | None) -> int | None:
        if debit and credit:
            raise BadRow("there is both a debit and a credit. Give each a row")
        return credit if credit or debit is None else sign * debit

    return table.read(signed, figures["debit"], figures["credit"])


def _gross(said: Stated, net: int, fee: int | None) -> int:
    return abs(net + abs(fee or 0) * (1 if said.way == "deposit" else -1))


def _check_kind(column: str, said: Stated, cell: str) -> None:
    if not cell and said.moves_players_money() and said.status != "failed":
        raise BadRow(
            f"the column {column!r} is empty, so this may be a payment, a fee or your own money. "
            "Export the file again, or fill the cell in"
        )


def _check_complete(said: Stated, amount: int | None, reference: str) -> None:
    """Refuse a row without its reference or amount, unless it is a fee or a failed payment."""
    if said.moves_players_money() and said.status != "failed":
        if amount is None:
            raise BadRow("the amount is missing")
        if _LOST_REFERENCE.fullmatch(reference):
            cause = (
                "was rounded by a spreadsheet. Use the provider's own file, or import it as text"
            )
            raise bad_cell("reference", reference, cause)


def _given_back(
    lines: list[StatementLine], table: Table, figures: _Figures, layout: Layout
) -> Iterator[StatementLine]:
    """What was refunded or disputed of a payment is a line too, unless it has a row of its own."""
    for field, kind in ((field, kind) for field, kind in _GIVEN_BACK.items() if field in table):
        listed = {line.reference for line in lines if line.kind == kind and line.status != "failed"}
        outcomes = statuses(table, "dispute_status", layout)
        for line, part, outcome in zip(lines, figures[field], outcomes, strict=True):
            if part and line.is_paid and line.reference not in listed:
                status = outcome if field == "disputed" else line.status
                yield line.undoing(line, kind, abs(part), status)
