"""A provider's or a wallet's file as a list of lines: the same list however the file was saved, or
a refusal that names the row and the cause."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from service.domain.brands import UTC
from service.domain.ledger.period import Period
from service.domain.money import Money
from service.statements.matching.entries import CALLS, Direction, Kind, StatementLine, Way
from service.statements.reading.amounts import Amount, amounts
from service.statements.reading.body import read_columns
from service.statements.reading.cells import Column, UnreadableStatement, distinct, unreadable
from service.statements.reading.currencies import foreign
from service.statements.reading.dates import dates, possible_days
from service.statements.reading.doubts import Doubts
from service.statements.reading.grid import grids
from service.statements.reading.header import Header, Preview, find_header
from service.statements.reading.layouts import Layout
from service.statements.reading.meanings import Stated, is_type, movements, stated, statuses

_NO_FIGURE = re.compile(r"[\W_]*|n\W?a\W?|nil|null|none|nan", re.IGNORECASE)
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_MINUS = re.compile("[-(\u2212\u2013]")
_NOTHING = Amount(0, None)
_GIVEN_BACK: dict[str, Kind] = {"refunded": "refund", "disputed": "chargeback"}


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
    header, preview = find_header(grids(file), given, list(saved))
    try:
        header.check(given)
        columns = _as_they_look(read_columns(header, doubts := Doubts(header, money)), header)
        lines = _lines(columns, header, money, period, zone)
        doubts.check(lines, preview)
    except UnreadableStatement as refusal:
        refusal.context = {**refusal.context, "preview": preview}
        raise
    kept = header.said if given.provider else Layout(words=header.said.words)
    return Statement(lines, preview, replace(kept, header=header.names))


def _as_they_look(columns: dict[str, Column], header: Header) -> dict[str, Column]:
    """Two usual names leave a doubt, which their cells settle."""
    if any(map(possible_days, distinct(columns.get("currency", {})))):
        del columns["currency"]  # Valuta is the currency in Italian, and the value date in German
    open_ = not (header.layout.name or "type" in {*columns, *header.said.columns})
    if open_ and "note" in columns and all(map(is_type, distinct(columns["note"]))):
        columns["type"] = columns.pop("note")  # a Description of known words alone
    return columns


def _lines(
    columns: dict[str, Column], header: Header, money: Money, period: Period | None, zone: str
) -> list[StatementLine]:
    days = dates(columns["date"], header.layout.date_order, period, zone)
    minus = any(map(_MINUS.search, columns[header.amount_form[0]].values()))
    words = stated(columns, header.layout, minus or bool({"debit", "direction"} & set(columns)))
    figures = _figures(columns, header, money, words)
    sums = _sums(columns, figures, header.amount_form, words)
    signs = {row: (each.value > 0) - (each.value < 0) for row, each in sums.items()}
    meant = movements({(words[row], sign) for row, sign in signs.items()})
    _refuse_reversed_signs(columns, words, signs)
    players, units, fees = (columns.get(field, {}) for field in ("player", "currency", "fee"))
    heading = foreign(header.currency, money)
    currencies = {cell: foreign(cell[:12], money) or heading for cell in ["", *distinct(units)]}
    lines = []
    for row, (value, currency) in sums.items():
        said, reference = meant[words[row], signs[row]], columns["reference"][row]
        if _needs_figures(said) and (not reference or _ROUNDED.fullmatch(reference)):
            cause = (
                "was rounded by a spreadsheet. Use the provider's own file, or import it as text"
            )
            raise unreadable({row: reference}, "reference", reference, cause)
        way: Way = said.way or "deposit"
        fee = abs(figures.get(fees[row], _NOTHING).value) if "fee" in header.amount_form else 0
        amount = abs(abs(value) + (fee if way == "deposit" else -fee))
        day, player = days[row], players.get(row) or None
        currency = currencies[units.get(row, "")] or currency
        lines.append(
            StatementLine(
                row, day, reference, player, way, amount, said.kind, said.status, currency
            )
        )
    return sorted(
        [*lines, *_given_back(lines, columns, figures, header)], key=lambda line: line.row
    )


def _figures(
    columns: dict[str, Column], header: Header, money: Money, words: dict[int, Stated]
) -> dict[str, Amount]:
    """The amount of each cell that has one, but for fees: they may be finer than a cent."""
    fields = [*header.amount_form, *(field for field in _GIVEN_BACK if field in columns)]
    read = []
    for column in (columns[field] for field in fields):
        empty = set(filter(_NO_FIGURE.fullmatch, distinct(column)))
        read.append(
            {r: c for r, c in column.items() if c not in empty and words[r].moves_players_money}
        )
    return amounts(read, money, header.layout.decimal_mark)


def _sums(
    columns: dict[str, Column],
    figures: dict[str, Amount],
    form: tuple[str, ...],
    words: dict[int, Stated],
) -> dict[int, Amount]:
    """Each row's amount, negative where the file shows that the money went out."""
    debits, column = (
        (columns["debit"], columns["credit"]) if "debit" in form else ({}, columns[form[0]])
    )
    # Some banks write every debit with a minus. Among others without one, a minus undoes a debit.
    sign = -1 if any(figures.get(cell, _NOTHING).value > 0 for cell in distinct(debits)) else 1
    sums = {}
    for row, cell in column.items():
        amount, debit = figures.get(cell), figures.get(debits.get(row, ""))
        if debit and amount and debit.value and amount.value:
            raise UnreadableStatement(f"Row {row} has both a debit and a credit. Give each a row.")
        if debit and (debit.value or not amount):
            amount = Amount(sign * debit.value, debit.currency)
        if not amount and _needs_figures(words[row]):
            raise UnreadableStatement(f"Row {row}: the amount is missing.")
        sums[row] = amount or _NOTHING
    return sums


def _needs_figures(said: Stated) -> bool:
    """Providers leave out the reference or the amount of a fee, and of a payment that failed."""
    return said.moves_players_money and said.status != "failed"


def _refuse_reversed_signs(
    columns: dict[str, Column], words: dict[int, Stated], signs: dict[int, int]
) -> None:
    rows = [r for r, said in words.items() if (said.way, said.kind) == ("deposit", "payment")]
    if {signs[row] for row in rows} - {0} == {-1}:
        cause = "has a negative amount, as every deposit has. To go by the signs, map type:none"
        raise unreadable(columns["type"], "type", columns["type"][rows[0]], cause)
    usual: dict[Way, int] = {}
    for row, said in words.items():
        if (
            said.way in CALLS
            and signs[row]
            and usual.setdefault(said.way, signs[row]) != signs[row]
        ):
            raise UnreadableStatement(
                f"Row {row}: this {said.way} has another sign than those above it, so it may undo"
                " one. Give it the type that says which way its money went."
            )


def _given_back(
    lines: list[StatementLine],
    columns: dict[str, Column],
    figures: dict[str, Amount],
    header: Header,
) -> Iterator[StatementLine]:
    """What was refunded or disputed of a payment is a line too, unless it has a row of its own."""
    disputes = columns.get("dispute_status", {})
    outcomes = statuses("dispute_status", disputes, header.layout)
    for field, kind in ((field, kind) for field, kind in _GIVEN_BACK.items() if field in columns):
        listed = {line.reference for line in lines if line.kind == kind and line.status != "failed"}
        for line in lines:
            part = abs(figures.get(columns[field][line.row], _NOTHING).value)
            paid = (line.kind, line.status) == ("payment", "completed")
            if part and paid and line.reference not in listed:
                back: Direction = "withdrawal" if line.type == "deposit" else "deposit"
                ended = (
                    outcomes[disputes[line.row]]
                    if field == "disputed" and disputes
                    else line.status
                )
                yield replace(line, type=back, kind=kind, amount=part, status=ended)
