"""The rows under a statement's header that are transfers, as a column for each field.

A row is passed over only when it plainly is no transfer: a repeated header, a ruled line, a total
or a closing note. Any other row is handed on, to be read or refused.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice, zip_longest

from service.statements.reading.cells import MAX_ROWS, Table, UnreadableStatement, too_large
from service.statements.reading.dates import possible_days
from service.statements.reading.doubts import Doubts
from service.statements.reading.grid import Row
from service.statements.reading.header import Header, plain_name
from service.statements.reading.layouts import usual

_TOTAL = re.compile(
    r"\W*(\w+ )?(sub-?)?(total[se]?|totaal|sum(me|m?a)?|gesamt\w*|razem|net|balance|\w*saldo|solde)"
    r"( \w+ forward)?\b(?!-):?",
    re.IGNORECASE,
)
_RULE = re.compile(r"[-=_*+ ]*")
_FIGURE = re.compile(r"\d")
_BEFORE_COMMA = re.compile(r"\D{0,5}(\d+|\d{1,3}([. ']\d{3})+)")
_AFTER_COMMA = re.compile(r"(\d{3}(\.\d+)?|\d\d)\D{0,4}")
_NUMERIC_FIELDS = ("reference", "player", "currency", "amount", "debit", "credit", "net", "fee")
_ROWS_AT_ONCE = 5000


def read_table(header: Header, doubts: Doubts, most_rows: int = MAX_ROWS) -> Table:
    """Read each field's column. No other cell is kept, so other columns take no memory."""
    table, rows, width = Table(header.places), _transfer_rows(header), len(header.cells)
    ragged, cuts = False, dict[int, str]()
    while some := dict(islice(rows, _ROWS_AT_ONCE)):
        by_place = [cells[1:] for cells in zip_longest(header.cells, *some.values(), fillvalue="")]
        if any(map(any, by_place[width:])):
            number = next(number for number, cells in some.items() if any(cells[width:]))
            raise _uneven(f"Row {number} has more cells than the header.")
        ragged |= min(map(len, some.values())) < width
        cuts = _cut_amounts(header, list(some), by_place) | cuts
        doubts.watch(list(some), by_place)
        table.rows += some
        for field, place in header.places.items():
            table[field] += by_place[place]
        if len(table.rows) > most_rows:
            raise too_large(f"{most_rows:,} rows")
    # A cut amount is ruled out only if no row is short, and the next column holds numbers.
    numeric = {*usual("columns")["numbers"], *chain(*(usual("names")[f] for f in _NUMERIC_FIELDS))}
    for place, cause in cuts.items():
        if ragged or not (header.layout.name or plain_name(header.cells[place]) in numeric):
            raise _uneven(cause)
    return table


def _transfer_rows(header: Header) -> Iterator[Row]:
    places, notes = header.places, list[Row]()
    day, reference = places["date"], places["reference"]
    last = max(day, reference)
    for row in header.grid.rows(header.number):
        cells = row[1]
        named = cells[reference] if len(cells) > last and cells[day][:1].isdigit() else ""
        if not named or (not named[-1].isdigit() and _TOTAL.fullmatch(named)):
            fields = {field: cells[at] for field, at in places.items() if at < len(cells)}
            is_ruled = all(map(_RULE.fullmatch, cells))
            if cells == header.cells or is_ruled or _is_total(cells, fields):
                continue
            if len(notes) < _ROWS_AT_ONCE and _is_note(cells, fields, header.amount_form):
                notes.append(row)
                continue
        while notes:  # more transfers follow, so these were damaged rows and no footer
            yield notes.pop(0)
        yield row


def _is_total(cells: list[str], fields: dict[str, str]) -> bool:
    """Whether the row is a total: it starts with such a label, and has no player or type."""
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


def _cut_amounts(
    header: Header, rows: list[int], by_place: list[tuple[str, ...]]
) -> dict[int, str]:
    """Where an unquoted `1,500` may be two cells: the 500's column, and the first such row."""
    cuts: dict[int, str] = {}
    for at in (header.places[field] + 1 for field in header.amount_form):
        if header.grid.delimiter == "," and at < len(header.cells):
            ends = set(filter(_AFTER_COMMA.fullmatch, set(by_place[at])))
            for row, start, end in zip(rows, by_place[at - 1], by_place[at], strict=True):
                if end in ends and _BEFORE_COMMA.fullmatch(start):
                    cuts.setdefault(
                        at, f"Row {row}: '{start},{end}' may be one amount or two cells."
                    )
    return cuts


def _uneven(cause: str) -> UnreadableStatement:
    return UnreadableStatement(
        f'{cause} Put quotation marks around a value that holds the separator, as in "1,500", '
        "and give every row as many cells as the header."
    )
