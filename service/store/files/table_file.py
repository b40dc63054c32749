"""Table files. A file is taken whole or not at all, and no table favours the player by accident."""

import re
import tomllib
from collections import Counter
from importlib.resources import files
from typing import Any

import msgspec
from marshmallow import ValidationError

from schemas.table_file import TableEntrySchema
from service.domain.audit.conduct.returns import is_true, known_return, known_returns
from service.domain.game.tables import Table, odds_command
from service.domain.house.decide import check_rounding
from service.refusals import InvalidValue
from service.validation import explain

MAX_FILE_BYTES = 1 << 20


class InvalidTableFile(InvalidValue):
    """A table file cannot be read, or one of its tables cannot be offered."""


def read_tables(data: bytes) -> list[Table]:
    """The tables of a TOML file, in the file's order."""
    tables = _unchecked_tables(data)
    for table_id, entries in Counter(table.id for table in tables).items():
        if entries > 1:
            raise InvalidTableFile(f"Table {table_id!r}, id: {entries} entries have this id.")
    for table in tables:
        check_rounding(table)
        _check_figures_are_its_own(table)
        _check_par_sheet(table)
        _check_edge(table)
    return tables


def shipped_tables() -> list[Table]:
    """The play-money tables that a demo opens with. Their figures are our par sheets'."""
    return _unchecked_tables(files(__package__).joinpath("tables.toml").read_bytes())


def default_tables() -> list[Table]:
    """The tables that any other store opens with. The house has an edge at each."""
    return read_tables(files(__package__).joinpath("default-tables.toml").read_bytes())


def standard_tables() -> list[Table]:
    """The tables of both kinds of store, each once."""
    return list({table.id: table for table in shipped_tables() + default_tables()}.values())


def edge_warning(table: Table) -> str:
    """What an operator must be told of a table whose `player_edge` is set."""
    if table.best_return is None:
        return f"Table {table.id!r} has an unknown return, and may lose the house money."
    bracket = f"{table.best_return.low:.2%} to {table.best_return.high:.2%}"
    return f"Table {table.id!r} returns {bracket} to a best player: the house has no edge."


def _unchecked_tables(data: bytes) -> list[Table]:
    return [_table(place, entry) for place, entry in enumerate(_entries(data), 1)]


def _entries(data: bytes) -> list[dict[str, Any]]:
    document = _document(data)
    entries = document.pop("tables", None)
    if document:
        stray = next(iter(document))
        raise InvalidTableFile(f"{stray!r} is outside any table. Start each one with [[tables]].")
    if not (entries and isinstance(entries, list) and all(type(e) is dict for e in entries)):
        raise InvalidTableFile("The file has no list of tables. Start each one with [[tables]].")
    return entries


def _document(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_FILE_BYTES:
        raise InvalidTableFile(f"A table file may have {MAX_FILE_BYTES:,} bytes at most.")
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidTableFile(f"Line {line} is not UTF-8. Save the file as UTF-8.") from error
    except ValueError as error:
        raise InvalidTableFile(
            f"The file is not valid TOML: {error}{_quote(data, error)}."
        ) from error
    except RecursionError as error:
        raise InvalidTableFile("The file nests its values too deeply.") from error


def _quote(data: bytes, error: ValueError) -> str:
    """The line at fault, with escapes that give away a no-break space or a curly quote."""
    lines = data.decode("utf-8-sig").split("\n")
    place = re.search(r"\(at line (\d+), column \d+\)$", str(error))
    return f", in {lines[int(place[1]) - 1][:80]!a}" if place else ""


def _table(place: int, entry: dict[str, Any]) -> Table:
    try:
        return msgspec.convert(TableEntrySchema().load(entry), Table)
    except ValidationError as error:
        label = repr(entry["id"]) if isinstance(entry.get("id"), str) else f"number {place}"
        raise InvalidTableFile(f"Table {label}, {explain(error)}") from error


def _check_figures_are_its_own(table: Table) -> None:
    """An entry that was copied, and given another deck or par, must not keep the old figures."""
    if table.best_return is None:
        return
    command = odds_command(table.terms)
    # Options that follow the terms, such as a seed, do not change the game.
    if not f"{' '.join(table.best_return.command.split())} ".startswith(f"{command} "):
        raise InvalidTableFile(
            f"Table {table.id!r}, best_return: The figures come from `{table.best_return.command}`,"
            f" which is not this table's game. Run `{command}` and paste the lines that it prints."
        )


def _check_par_sheet(table: Table) -> None:
    claim, truth = table.best_return, known_return(known_returns(shipped_tables()), table.terms)
    if claim and truth and (not is_true(claim, truth) or claim.high < 1 <= truth.low):
        raise InvalidTableFile(
            f"Table {table.id!r}, best_return: Its rules, deck and par return {truth.low:.2%} to"
            f" {truth.high:.2%}, not {claim.low:.2%} to {claim.high:.2%}. Run"
            f" `{odds_command(table.terms)}` and paste the lines that it prints."
        )


def _check_edge(table: Table) -> None:
    if table.player_edge and not table.allow_player_edge:
        raise InvalidTableFile(
            f"{edge_warning(table)} `{odds_command(table.terms)}` prints its best_return and the"
            " smallest par with an edge. To open it as it is, set allow_player_edge = true."
        )
