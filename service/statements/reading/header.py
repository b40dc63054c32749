"""Finding a statement's header among its titles, and the column of each field."""

import re
from collections import Counter

from msgspec import Struct, structs

from service.statements.reading.cells import UnreadableStatement, words_of
from service.statements.reading.currencies import unit_in, unit_in_titles
from service.statements.reading.grid import Grid, Row
from service.statements.reading.layouts import (
    UNUSED,
    WALLET,
    Layout,
    places_named,
    shipped_layout,
    unstyled,
    usual,
)

MAX_TITLE_ROWS = 50
PREVIEW_ROWS = 5
_AMOUNT_FORMS = (("amount",), ("debit", "credit"), ("net", "fee"))  # the first one present is read
_REMARK = re.compile(r"(?<=.)[(\[\uff08][^()\[\]]*[)\]\uff09]")


class Preview(Struct, frozen=True):
    """The top of the file as it was understood, from which a person can pick other columns."""

    names: list[str]
    rows: list[list[str]]
    columns: dict[str, str]
    layout: str | None = None


class Header:
    """One row of a grid, taken as its header.

    `names` are its `cells`, with the column's number added to any that is empty or repeated.
    `said` is the layout that ops has given or saved, and `layout` adds the provider's own to it.
    `found` has the index of each column that may hold a field, and `places` the first of those.
    `kind_fields` are those in which a known provider tells payments from fees and its own money.
    """

    def __init__(self, grid: Grid, row: Row, given: Layout, saved: list[Layout]) -> None:
        self.grid, (self.number, self.cells) = grid, row
        uses = Counter(self.cells)
        self.names = [
            cell if cell not in ("", UNUSED) and uses[cell] == 1 else f"{cell}#{place}"
            for place, cell in enumerate(self.cells, 1)
        ]
        self.said = said = given.over(_remembered(saved, self.names))
        shipped = WALLET if given.of_wallet else shipped_layout(self.cells)
        self.layout = said.over(shipped)
        self.kind_fields = [field for field in shipped.columns if field in ("type", "note")]
        found = _places(self.cells, self.names, said, shipped)
        forms = [form for form in _AMOUNT_FORMS if found.keys() >= set(form)]
        form = max(forms, key=lambda each: any(f in said.columns for f in each), default=())
        unread = {field for each in _AMOUNT_FORMS if form and each != form for field in each}
        self.found = {f: at for f, at in found.items() if f not in unread or f in given.columns}
        self.places = {field: places[0] for field, places in self.found.items()}
        self.amount_form: tuple[str, ...] = form
        needed = ["date", "reference", "type"] if given.of_wallet else ["date", "reference"]
        if not form:
            needed += ("debit", "credit") if "debit" in shipped.columns else ("amount",)
        self.missing = [field for field in needed if field not in found]

    def currency(self) -> str:
        """The currency in the name of the amount's column, or else in a title."""
        units = (unit_in(self.cells[self.places[field]]) for field in self.amount_form)
        titles = [cells for number, cells in self.grid.top(MAX_TITLE_ROWS) if number < self.number]
        return next(filter(None, units), "" if "currency" in self.found else unit_in_titles(titles))

    def preview(self) -> Preview:
        names, top = self.names, self.grid.top(PREVIEW_ROWS, self.number)
        rows = [[cell[:60] for cell in cells[: len(names)]] for _, cells in top]
        columns = {field: names[at[0]] for field, at in self.found.items() if len(at) == 1}
        return Preview(names, rows, columns, self.layout.name or None)

    def check(self, given: Layout) -> None:
        """Refuse unless each field has exactly one column."""
        reference = "id" if self.layout.of_wallet else "reference"
        clean = f"A statement has a header like date,{reference},player,type,amount."
        if not self.cells:
            raise UnreadableStatement(f"The file is empty. {clean}")
        if self.missing:
            seen = ", ".join(repr(cell[:30]) for cell in self.cells[:12])
            raise UnreadableStatement(
                f"No column for the {' or the '.join(self.missing)} among {seen}. {clean} If yours "
                f"has other names, map each with the column option, as in {self.missing[0]}:NAME."
            )
        for field, name in given.columns.items():
            if name != UNUSED and field not in self.found:
                raise UnreadableStatement(f"The header has no column {name!r}, for the {field}.")
        for field, places in self.found.items():
            if len(places) > 1 and field != "note":
                names = " or ".join(repr(self.names[place]) for place in places[:2])
                raise UnreadableStatement(
                    f"Row {self.number}: two columns could be the {field}: {names}. "
                    f"Map the right one with the column option, as in {field}:NAME."
                )


def find_header(grids: list[Grid], given: Layout, saved: list[Layout]) -> Header:
    """The header, or else the row that is most like one."""
    whole, others = [], [Header(Grid(b"", ","), (0, []), given, [])]
    for grid in grids:
        for row in grid.top(MAX_TITLE_ROWS):
            if (header := Header(grid, row, given, saved)).missing:
                others.append(header)
            elif grid.sheet is None:
                return header
            else:
                whole.append(header)
                break
    if len(whole) > 1:
        sheets = " and ".join(repr(header.grid.sheet) for header in whole[:2])
        raise UnreadableStatement(f"The sheets {sheets} both list transfers. Send one at a time.")
    return max(whole or others, key=_likeness)


def plain_name(name: str) -> str:
    """A column's name less case, punctuation, currency or remark: `Amount in EUR` is `amount`."""
    name = _REMARK.sub("", name)
    if unit := unit_in(name):
        name = re.sub(rf"(?i)(?:[ _]in)?[\W_]*{re.escape(unit)}(?![a-z])", "", name)
    return "".join(words_of(name))


def _remembered(saved: list[Layout], names: list[str]) -> Layout:
    """The saved layout for this header. If that has changed, only its remaining columns count.

    So a status column that a provider adds is read, although ops once said that there was none.
    """
    plain = list(map(unstyled, names))
    if same := [layout for layout in saved if list(map(unstyled, layout.header)) == plain]:
        return max(same, key=lambda layout: layout.header == names)
    for old in (layout for layout in saved if layout.provider):
        columns = {field: name for field, name in old.columns.items() if unstyled(name) in plain}
        return structs.replace(old, columns=columns)
    return Layout()


def _places(
    cells: list[str], names: list[str], said: Layout, shipped: Layout
) -> dict[str, list[int]]:
    """Each field's columns: as ops has said, or else the provider's, or else by a usual name."""
    plain = [plain_name(cell) for cell in cells]
    found = {
        field: _all(names, name)
        or _all(list(map(unstyled, names)), unstyled(name))
        or _all(plain, plain_name(name) or name)
        for field, name in said.columns.items()
        if name != UNUSED
    }
    taken = {place for places in found.values() for place in places}
    for field in [field for field in shipped.columns if field not in said.columns]:
        fitting = places_named(cells, shipped.columns[field])
        fitting.sort(key=lambda at: "utc" not in cells[at].casefold())  # of two dates, UTC's
        found[field] = [at for at in fitting if at not in taken][:1]
    for field, known in {} if shipped.name else usual("names").items():
        free = ["" if at in taken else name for at, name in enumerate(plain)]
        is_open = field not in said.columns and not found.get(field)
        if is_open and (best := next((name for name in known if name in free), None)):
            places = _all(free, best)  # of `Date` and `Date (local)`, the first is the date
            found[field] = [at for at in places if not _REMARK.search(cells[at])] or places
    return {field: places for field, places in found.items() if places}


def _all(names: list[str], wanted: str) -> list[int]:
    return [place for place, name in enumerate(names) if name == wanted]


def _likeness(header: Header) -> tuple[bool, int, int]:
    """How much a row looks like a header, so that a refusal can show the likeliest."""
    names = [cell for cell in header.cells if cell]
    wordy = len(names) > 2 and not any(name[0].isdigit() for name in names)
    return wordy, len(header.found), len(names)
