"""Table files. A file is taken whole or not at all, and no table favours the player by accident."""

from importlib.resources import files

import msgspec

from schemas.table_file import TableEntrySchema
from service.domain.audit.conduct.returns import is_true
from service.domain.game.tables import Table, odds_command
from service.domain.house.decide import check_rounding
from service.store.files.shipped_tables import shipped_return, shipped_tables
from service.store.files.toml_file import InvalidFile, read_entries


def read_tables(data: bytes) -> list[Table]:
    """The tables of a TOML file, in the file's order."""
    tables = msgspec.convert(read_entries(data, "table", TableEntrySchema()), list[Table])
    for table in tables:
        check_rounding(table)
        _check_figures_are_its_own(table)
        _check_par_sheet(table)
        _check_edge(table)
    return tables


def default_tables() -> list[Table]:
    """The tables that any store but a demo opens with. The house has an edge at each."""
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


def _check_figures_are_its_own(table: Table) -> None:
    """Refuse a `best_return` that was worked out for another deck or par, as in a copied entry."""
    if table.best_return is None:
        return
    command = odds_command(table.terms)
    # Options that follow the terms, such as a seed, do not change the game.
    if not f"{' '.join(table.best_return.command.split())} ".startswith(f"{command} "):
        raise InvalidFile(
            f"Table {table.id!r}, best_return: The figures come from `{table.best_return.command}`,"
            f" which is not this table's game. Run `{command}` and paste the lines that it prints."
        )


def _check_par_sheet(table: Table) -> None:
    claim, truth = table.best_return, shipped_return(table.terms)
    if claim and truth and (not is_true(claim, truth) or claim.high < 1 <= truth.low):
        raise InvalidFile(
            f"Table {table.id!r}, best_return: Its rules, deck and par return {truth.low:.2%} to"
            f" {truth.high:.2%}, not {claim.low:.2%} to {claim.high:.2%}. Run"
            f" `{odds_command(table.terms)}` and paste the lines that it prints."
        )


def _check_edge(table: Table) -> None:
    if table.player_edge and not table.allow_player_edge:
        raise InvalidFile(
            f"{edge_warning(table)} `{odds_command(table.terms)}` prints its best_return and the"
            " smallest par with an edge. To open it as it is, set allow_player_edge = true."
        )
