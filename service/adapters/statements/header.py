"""Finding a statement's header among its titles, and the column of each field."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise

from service.adapters.statements.cells import Cell, Grid, Row, UnreadableStatement, words_of
from service.adapters.statements.currencies import is_currency
from service.adapters.statements.names import DOUBTFUL, NAMES
from service.adapters.statements.vocabulary import subject_of

MAX_TITLE_ROWS = 50
PREVIEW_ROWS = 5
UNUSED = "none"  # the name to give a field whose column holds something else
AMOUNT_FORMS = (("amount",), ("debit", "credit"), ("net", "fee"))  # the first one present is read

_CURRENCY_LABELS = tuple(name for name in NAMES["currency"] if len(name) > 3)
_OF_ACCOUNT = re.compile(r" (du|de la|del|da|of|of the) (compte|cuenta|conto|conta|account)$")
_REMARK = re.compile(r"(?<=.)[(\[][^()\[\]]*[)\]]$")
_UNIT = re.compile(r"(?<=.)(?:[ _,/]in)?[ _,/(\[]+(?:in )?([^\s_,/()\[\]]+)[)\]]?$")


@dataclass(frozen=True)
class Header:
    """`grid` has the rows below it. `found` has every place at which a field's best name stands."""

    grid: Grid
    number: int
    cells: list[Cell]
    found: dict[str, list[int]]
    given: Mapping[str, str]
    currency: str = ""  # as a title above the header states it

    @property
    def names(self) -> list[str]:
        return _labels(self.cells)

    @property
    def places(self) -> dict[str, int]:
        return {field: places[0] for field, places in self.found.items()}

    @property
    def missing(self) -> list[str]:
        lacking = [field for field in ("date", "reference") if field not in self.found]
        return lacking + ([] if self.amount_form else ["amount"])

    @property
    def amount_form(self) -> tuple[str, ...]:
        return _amount_form(self.found, self.given)

    @property
    def units(self) -> list[str]:
        """The currencies in the names of the amount's columns."""
        names = (str(self.cells[self.places[field]]) for field in self.amount_form)
        return [unit for unit in map(unit_in, names) if unit]

    def is_doubtful(self, field: str) -> bool:
        name = _plain(str(self.cells[self.found[field][0]]))
        return name in DOUBTFUL and field not in self.given

    def check(self) -> None:
        """Refuse unless each field has exactly one column."""
        if self.missing:
            raise self._incomplete()
        for field, name in self.given.items():
            if name != UNUSED and field not in self.found:
                raise UnreadableStatement(f"The header has no column {name!r}, for the {field}.")
        for field, places in self.found.items():
            if len(places) > 1 and not self.is_doubtful(field):
                names = " or ".join(repr(self.names[place]) for place in places[:2])
                raise UnreadableStatement(
                    f"Row {self.number}: two columns could be the {field}: {names}. "
                    f"Map the right one with the column option, as in {field}:NAME."
                )

    def _incomplete(self) -> UnreadableStatement:
        clean = "A statement has a header like date,reference,player,type,amount."
        if not self.cells:
            return UnreadableStatement(f"The file is empty. {clean}")
        seen = ", ".join(repr(str(cell)[:30]) for cell in self.cells[:12])
        return UnreadableStatement(
            f"No column for the {' or the '.join(self.missing)} among {seen}. {clean} If yours "
            f"has other names, map each with the column option, as in {self.missing[0]}:NAME."
        )


@dataclass(frozen=True)
class Preview:
    """The top of the file as it was understood, from which a person can pick other columns."""

    names: list[str]
    rows: list[list[Cell]]
    columns: dict[str, str]


def find_header(grids: list[Grid], given: Mapping[str, str]) -> tuple[Header, Preview]:
    """The header, or else the row that is most like one. `given` maps a field to a column."""
    nearest = [_nearest_header(grid, given) for grid in grids]
    whole = [header for header in nearest if not header.missing]
    if len(whole) > 1 and whole[0].grid.sheet is not None:
        sheets = " and ".join(repr(header.grid.sheet) for header in whole[:2])
        raise UnreadableStatement(f"The sheets {sheets} both list transfers. Send one at a time.")
    header = max(whole[:1] or nearest, key=_likeness, default=_no_header(Grid(iter(()))))
    top, names = list(islice(header.grid.rows, PREVIEW_ROWS)), header.names
    preview = Preview(
        names,
        [_shortened(cells[: len(names)]) for _, cells in top],
        {field: names[places[0]] for field, places in header.found.items() if len(places) == 1},
    )
    grid = replace(header.grid, rows=chain(top, header.grid.rows))
    return replace(header, grid=grid), preview


def unit_in(name: str) -> str:
    """The currency in a column's name, as in `Amount (EUR, gross)` or `Betrag in €`."""
    remark = _REMARK.search(name)
    words = re.findall(r"[^\s,;:/()\[\]]+", remark[0]) if remark else []
    for before, word in pairwise(["", *words]):
        if is_currency(word) and before.casefold() != "from":
            return word
    return _last_unit(_REMARK.sub("", name).rstrip())


def _last_unit(name: str) -> str:
    found = _UNIT.search(name)
    return found[1] if found and is_currency(found[1]) else ""


def _nearest_header(grid: Grid, given: Mapping[str, str]) -> Header:
    """Reads the grid as far as its header, or else finds the row that is most like one."""
    nearest = _no_header(grid)
    seen: list[Row] = []
    for number, cells in _top(grid):
        header = Header(grid, number, cells, _named(cells, given), given)
        if not header.missing:
            return replace(header, currency=_currency_in(seen))
        nearest = max(nearest, header, key=_likeness)
        seen.append((number, _shortened(cells)))
    below = [row for row in seen if row[0] > nearest.number][:PREVIEW_ROWS]
    return replace(nearest, grid=replace(grid, rows=iter(below)))


def _currency_in(titles: list[Row]) -> str:
    """As in `Account currency: USD`, whether that is one cell or two."""
    for _, cells in titles:
        phrases = [p for cell in cells for p in re.split(r"[:;,|=()]", str(cell)) if p.strip()]
        for before, phrase in pairwise(["", *phrases]):
            for at, word in enumerate(words := phrase.split()):
                if is_currency(word) and _is_currency_label(" ".join(words[:at]) or before):
                    return word
    return ""


def _is_currency_label(label: str) -> bool:
    """`Kontowährung` or `Devise du compte`, but not `Card currency`."""
    words = _OF_ACCOUNT.sub("", " ".join(words_of(label))).split()[-2:]
    return "".join(words).endswith(_CURRENCY_LABELS) and not subject_of("".join(words))


def _named(cells: list[Cell], given: Mapping[str, str]) -> dict[str, list[int]]:
    """The places of each field's best name. A whole name wins over one with a remark after it."""
    written, labels = [str(cell) for cell in cells], _labels(cells)
    spelled = [(spell, [spell(name) for name in written]) for spell in (_whole, _plain)]
    found = {}
    for field, name in given.items():
        if name != UNUSED and (places := _places(name, [(str, labels), *spelled])):
            found[field] = places
    taken = {place for places in found.values() for place in places}
    free = [(str, ["" if at in taken else n for at, n in enumerate(names)]) for _, names in spelled]
    present = {name for _, names in free for name in names}
    for field, known in NAMES.items():
        if field not in given and (best := next((n for n in known if n in present), None)):
            found[field] = _places(best, free)
    form = _amount_form(found, given)
    unread = {field for other in AMOUNT_FORMS if form and other != form for field in other}
    return {f: places for f, places in found.items() if f not in unread or f in given}


def _places(name: str, spelled: Sequence[tuple[Callable[[str], str], list[str]]]) -> list[int]:
    for spell, names in spelled:
        if (wanted := spell(name)) and wanted in names:
            return [place for place, each in enumerate(names) if each == wanted]
    return []


def _amount_form(found: Mapping[str, object], given: Mapping[str, str]) -> tuple[str, ...]:
    """The columns that give the amount. Those that the sender named come before the others."""
    whole = [form for form in AMOUNT_FORMS if all(field in found for field in form)]
    return max(whole, key=lambda form: any(field in given for field in form), default=())


def _shortened(cells: list[Cell]) -> list[Cell]:
    return [str(cell)[:60] for cell in cells]


def _labels(cells: list[Cell]) -> list[str]:
    """A name for each column that no other has: one that is repeated or empty gets its number."""
    uses = Counter(names := [str(cell) for cell in cells])
    return [
        name if name and name != UNUSED and uses[name] == 1 else f"{name}#{place}"
        for place, name in enumerate(names, 1)
    ]


def _top(grid: Grid) -> Iterator[Row]:
    try:
        yield from islice(grid.rows, MAX_TITLE_ROWS)
    except UnreadableStatement:
        if grid.sheet is not None:  # quoted text is bound to fail under the wrong delimiter
            raise


def _no_header(grid: Grid) -> Header:
    return Header(grid, 0, [], {}, {})


def _likeness(header: Header) -> tuple[bool, int, int]:
    names = [str(cell) for cell in header.cells if cell != ""]
    wordy = len(names) > 2 and not any(name[0].isdigit() for name in names)
    return wordy, len(header.found), len(names)


def _whole(name: str) -> str:
    return "".join(name.casefold().split())


def _plain(name: str) -> str:
    """'Player_ID' and 'player id' are one name, and so are 'Amount (EUR)' and 'amount'."""
    name = _REMARK.sub("", name).rstrip()
    return "".join(words_of(_REMARK.sub("", _UNIT.sub("", name)) if _last_unit(name) else name))
