"""Layouts: where a statement keeps each field, and what its words mean.

Known providers' are in providers.toml. What ops says of a file is a layout too, and is laid over
the provider's. Whatever no layout says is looked up in the usual names and words of plain.toml.
"""

import re
import tomllib
import unicodedata
from fnmatch import fnmatchcase
from functools import cache, lru_cache, partial
from importlib.resources import files
from typing import Any, Literal

import msgspec
from msgspec import Struct

from service.statements.reading.cells import words_of

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal["point", "comma"]
UNUSED = "none"  # the column of a field that is not to be read
_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")  # as in CaptureFailed
_STYLE = re.compile(r"[\s_.()\[\]]|(?<=\w)-")  # a minus of its own, as in [-], is kept


class Layout(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A file has this layout if its header has every name in `header`.

    `columns` gives each field's column, and `words` the cells that have each meaning. Words are
    shell patterns in any letter case. Names are compared `unstyled`, and shipped ones may hold a *.

    Only a shipped layout has a `name`. It is complete: no other column or type is guessed at. A
    saved one belongs to its `provider`, or else to its header. The rows of a layout `of_wallet`
    are calls, not payments.
    """

    name: str = ""
    provider: str = ""
    header: list[str] = []
    columns: dict[str, str] = {}
    words: dict[str, list[str]] = {}
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
    of_wallet: bool = False

    def over(self, under: "Layout") -> "Layout":
        """This layout, with `under` for the fields, columns and words that it leaves open."""
        taken = set(self.columns.values()) - {UNUSED}
        said = {word.casefold() for words in self.words.values() for word in words}
        words = {m: [w for w in ws if w.casefold() not in said] for m, ws in under.words.items()}
        return Layout(
            self.name or under.name,
            self.provider or under.provider,
            self.header or under.header,
            {f: name for f, name in under.columns.items() if name not in taken} | self.columns,
            words | {m: [*words.get(m, ()), *ws] for m, ws in self.words.items()},
            self.date_order or under.date_order,
            self.decimal_mark or under.decimal_mark,
            self.of_wallet or under.of_wallet,
        )

    def meanings(self, cell: str) -> frozenset[str]:
        """What this layout says of a cell. A word that is spelled out wins over a pattern."""
        fits = partial(fnmatchcase, cell.casefold())
        found = [(m, w) for m, words in self.words.items() for w in words if fits(w.casefold())]
        return frozenset({m for m, word in found if "*" not in word} or {m for m, _ in found})


WALLET = Layout(
    columns={"reference": "id"},
    words={
        "debit": ["debit", "bet", "stake", "wager"],
        "credit": ["credit", "win", "payout"],
        "rollback": ["rollback", "roll?back", "refund", "cancel"],
    },
    of_wallet=True,
)


@lru_cache(maxsize=4096)
def unstyled(name: str) -> str:
    """A column's name without what restyling changes: `Gross Debit (GC)` is `gross_debit_gc`."""
    return _STYLE.sub("", unicodedata.normalize("NFKC", name).casefold())


def places_named(header: list[str], pattern: str) -> list[int]:
    return [at for at, name in enumerate(header) if fnmatchcase(unstyled(name), unstyled(pattern))]


def shipped_layout(header: list[str]) -> Layout:
    """The layout of the known provider whose header this is, or else an empty one."""
    for layout in _shipped():
        if all(places_named(header, name) for name in layout.header):
            return layout
    return Layout()


@cache
def usual(table: str) -> dict[str, list[str]]:
    """A table of plain.toml."""
    return {key: words.split() for key, words in _load("plain.toml")[table].items()}


def usual_meanings(cell: str) -> set[str]:
    """What a cell means in a plain file. Empty unless all of it is known: "Partly paid" is not."""
    words = words_of(_HUMP.sub(" ", cell))
    whole = "".join(words) or cell
    if known := _index("words").get(whole, set()) | _index("sides").get(whole, set()):
        return known
    each = [_index("words").get(word, set()) for word in words]
    return set[str]().union(*each) if all(each) else set()


def subjects_of(name: str) -> set[str]:
    """What a column's name says that it holds: `status`, or `other` things than a payment's."""
    words = words_of(_HUMP.sub(" ", name))
    if "".join(words) in usual("columns")["people"]:  # only alone: `Event name` may be a status
        return {"other"}
    return set[str]().union(*(_index("subjects").get(w, ()) for w in (*words, "".join(words))))


@cache
def _index(table: str) -> dict[str, set[str]]:
    index: dict[str, set[str]] = {}
    for meaning, words in usual(table).items():
        for word in words:
            index.setdefault(word, set()).add(meaning)
    return index


@cache
def _shipped() -> list[Layout]:
    layouts = {each["name"]: each for each in _load("providers.toml")["layouts"]}
    for each in layouts.values():
        each["words"] = layouts[each.pop("words_of", each["name"])]["words"]
    return msgspec.convert(list(layouts.values()), list[Layout])


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))
