"""The rows under a statement's header that are transfers, as a column for each field.

A row is passed over only when it plainly is no transfer: a repeated header, a ruled line, a total
or a closing note. Any other row is handed on, to be read or refused.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice
from operator import itemgetter

from service.statements.reading.cells import MAX_ROWS, Column, Row, UnreadableStatement, too_large
from service.statements.reading.dates import possible_days
from service.statements.reading.doubts import Doubts
from service.statements.reading.header import Header, plain_name
from service.statements.reading.layouts import usual

_TOTAL = re.compile(
    r"\W*(\w+ )?(sub-?)?(total[se]?|totaal|sum(me|m?a)?|gesamt\w*|razem|net|balance|\w*saldo|solde)"
    r"( \w+ forward)?\b(?!-):?",
    re.IGNORECASE,
)
_RULE = re.compile(r"[-=_*+ ]*")
_FIGURE = re.compile(r"\d")
_CUT_AMOUNT = re.compile(r"\D{0,5}(\d+|\d{1,3}([. ']\d{3})+),(\d{3}(\.\d+)?|\d\d)\D{0,4}")
_NUMERIC_FIELDS = ("reference", "player", "currency", "amount", "debit", "credit", "net", "fee")
_ROWS_AT_ONCE = 5000


def read_columns(header: Header, doubts: Doubts, most_rows: int = MAX_ROWS) -> dict[str, Column]:
    """Read each field's column. No other cell is kept, so other columns take no memory."""
    columns: dict[str, Column] = {field: {} for field in header.places}
    rows = _filled_out(header, _transfer_rows(header))
    while some := dict(islice(rows, _ROWS_AT_ONCE)):
        by_place = list(zip(*some.values(), strict=False))
        for field, place in header.places.items():
            columns[field].update(zip(some, by_place[place], strict=True))
        doubts.watch(list(some), by_place)
        if len(columns["date"]) > most_rows:
            raise too_large(f"{most_rows:,} rows")
    return columns


def _transfer_rows(header: Header) -> Iterator[Row]:
    places, notes = header.places, list[Row]()
    keys, last = (
        itemgetter(places["date"], places["reference"]),
        max(places["date"], places["reference"]),
    )
    for row in header.grid.rows:
        cells = row[1]
        day, reference = keys(cells) if len(cells) > last else ("", "")
        if not (day[:1].isdigit() and reference) or _TOTAL.fullmatch(reference):
            fields = {field: cells[at] for field, at in places.items() if at < len(cells)}
            if (
                cells == header.cells
                or all(map(_RULE.fullmatch, cells))
                or _is_total(cells, fields)
            ):
                continue
            if len(notes) < _ROWS_AT_ONCE and _is_note(cells, fields, header.amount_form):
                notes.append(row)
                continue
        yield from notes  # more transfers follow, so these were damaged rows and no footer
        notes.clear()
        yield row


def _is_total(cells: list[str], fields: dict[str, str]) -> bool:
    """A total's label comes first, after a date at most, and it is nobody's."""
    label = next((cell for cell in cells if cell and not possible_days(cell)), "")
    if not possible_days(fields.get("date", "")):
        return bool(_TOTAL.match(label))
    owners = {fields.get("player", ""), fields.get("type", "")} - {"", label}
    return bool(_TOTAL.fullmatch(label)) and not owners


def _is_note(cells: list[str], fields: dict[str, str], amount_form: tuple[str, ...]) -> bool:
    """A line of prose, or sums under one label at most."""
    figures = [fields[field] for field in amount_form if _FIGURE.search(fields.get(field, ""))]
    day = fields.get("date", "")
    if possible_days(day) or re.match(r"\d+[-./]\d", day):
        return False
    labels = [cell for cell in cells if re.search(r"[^\W\d]", cell)]
    return not figures or (len(labels) <= 1 and not fields.get("reference"))


def _filled_out(header: Header, rows: Iterator[Row]) -> Iterator[Row]:
    """The rows, each as wide as the header, unless an unquoted `1,500` may be two of their cells.

    The 500 would land in the next column. That is ruled out only if no row is short, and the next
    column is known to hold numbers.
    """
    width, ragged, cut = len(header.cells), False, None
    commas = header.grid.delimiter == ","
    nexts = [header.places[field] + 1 for field in header.amount_form if commas]
    known = {*usual("columns")["numbers"], *chain(*(usual("names")[f] for f in _NUMERIC_FIELDS))}
    numeric = {at for at, cell in enumerate(header.cells) if plain_name(cell) in known}
    for number, cells in rows:
        if any(cells[width:]):
            raise _uneven(f"Row {number} has more cells than the header.")
        for at in nexts:
            if at < len(cells) and _CUT_AMOUNT.fullmatch(joined := f"{cells[at - 1]},{cells[at]}"):
                cut = _uneven(f"Row {number}: {joined!r} may be one amount or two cells.")
                ragged |= at not in numeric and not header.layout.name
        ragged |= len(cells) < width
        if cut and ragged:
            raise cut
        yield number, cells if len(cells) >= width else cells + [""] * (width - len(cells))


def _uneven(cause: str) -> UnreadableStatement:
    return UnreadableStatement(
        f'{cause} Put quotation marks round a value that holds the separator, as in "1,500", '
        "and give every row as many cells as the header."
    )
