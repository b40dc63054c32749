"""A provider's or a wallet's file as a list of lines: the same list however the file was saved, or
a refusal that names the row and the cause."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, compress, repeat
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from service.domain.brands import UTC
from service.domain.ledger.period import Period
from service.domain.money import Money
from service.statements.matching.entries import Kind, StatementLine
from service.statements.reading.amounts import Amount, amount_reader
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
_NOTHING = Amount(0, None)
_GIVEN_BACK: dict[str, Kind] = {"refunded": "refund", "disputed": "chargeback"}
_Figures = dict[str, list[Amount | None]]  # by field


class Statement(NamedTuple):
    """`layout` is what to remember for such files: with no provider, only the words."""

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
    """What is `given` wins over what was `saved`. A refusal carries any preview."""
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
    """Two usual names leave a doubt, which their cells settle."""
    if any(map(possible_days, set(table["currency"]))):
        del table["currency"]  # Valuta is the currency in Italian, and the value date in German
    open_ = not (header.layout.name or "type" in {*table, *header.said.columns})
    if open_ and "note" in table and all(map(is_type, set(table["note"]))):
        table["type"] = table.pop("note")  # a Description of known words alone


def _lines(
    table: Table, header: Header, money: Money, period: Period | None, zone: str
) -> list[StatementLine]:
    layout, form, heading = header.layout, header.amount_form, foreign(header.currency(), money)
    days = dates(table, layout.date_order, period, zone)
    signed = "debit" in table or "direction" in table or _MINUS.search("".join(table[form[0]]))
    words = stated(table, layout, bool(signed))
    figures = _figures(table, header, money, words)
    sums = _sums(table, figures, form, words)
    words = movements(table, words, [(value > 0) - (value < 0) for value, _ in sums])
    amounts = [abs(value) for value, _ in sums]
    if "fee" in form:
        amounts = table.read(_gross, words, amounts, figures["fee"])
    if any(map(_LOST_REFERENCE.fullmatch, table["reference"])):
        table.read(_check_reference, words, table["reference"])
    units = table.read(lambda cell: foreign(cell[:12], money) or heading, table["currency"])
    currencies = [unit or own for unit, (_, own) in zip(units, sums, strict=True)]
    players = [cell or None for cell in table["player"]]
    ways, kinds, states = (map(attrgetter(name), words) for name in ("way", "kind", "status"))
    columns = (days, table["reference"], players, ways, amounts, kinds, states, currencies)
    lines = list(map(StatementLine, table.rows, *columns))
    return sorted([*lines, *_given_back(lines, table, figures, layout)], key=attrgetter("row"))


def _figures(table: Table, header: Header, money: Money, words: list[Stated]) -> _Figures:
    """The amounts in each column, but for those of fees: they may be finer than a cent."""
    fields = [*header.amount_form, *(field for field in _GIVEN_BACK if field in table)]
    moved = table.read(Stated.moves_players_money, words)
    cells = chain.from_iterable(compress(table[field], moved) for field in fields)
    amount_of = amount_reader(cells, money, header.layout.decimal_mark)
    return {
        field: table.read(
            lambda cell, is_read: amount_of(cell) if is_read else None, table[field], moved
        )
        for field in fields
    }


def _sums(
    table: Table, figures: _Figures, form: tuple[str, ...], words: list[Stated]
) -> list[Amount]:
    """Each row's amount, negative where the file shows that the money went out."""
    debits = figures.get("debit", [])
    # Some banks write every debit with a minus. Among others without one, a minus undoes a debit.
    sign = -1 if any(each and each.value > 0 for each in debits) else 1

    def signed(amount: Amount | None, debit: Amount | None, is_needed: bool) -> Amount:
        if debit and amount and debit.value and amount.value:
            raise BadRow("there is both a debit and a credit. Give each a row")
        if debit and (debit.value or not amount):
            return Amount(sign * debit.value, debit.currency)
        if not amount and is_needed:
            raise BadRow("the amount is missing")
        return amount or _NOTHING

    amounts = figures["credit" if "debit" in form else form[0]]
    return table.read(
        signed, amounts, debits or repeat(None), table.read(Stated.needs_figures, words)
    )


def _gross(said: Stated, net: int, fee: Amount | None) -> int:
    return abs(net + abs((fee or _NOTHING).value) * (1 if said.way == "deposit" else -1))


def _check_reference(said: Stated, reference: str) -> None:
    if said.needs_figures() and _LOST_REFERENCE.fullmatch(reference):
        cause = "was rounded by a spreadsheet. Use the provider's own file, or import it as text"
        raise bad_cell("reference", reference, cause)


def _given_back(
    lines: list[StatementLine], table: Table, figures: _Figures, layout: Layout
) -> Iterator[StatementLine]:
    """What was refunded or disputed of a payment is a line too, unless it has a row of its own."""
    for field, kind in ((field, kind) for field, kind in _GIVEN_BACK.items() if field in table):
        listed = {line.reference for line in lines if line.kind == kind and line.status != "failed"}
        outcomes = statuses(table, "dispute_status", layout)
        for line, part, outcome in zip(lines, figures[field], outcomes, strict=True):
            if part and part.value and line.is_paid and line.reference not in listed:
                status = outcome if field == "disputed" else line.status
                yield line.undoing(line, kind, abs(part.value), status)
