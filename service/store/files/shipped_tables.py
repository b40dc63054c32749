"""The play-money tables that a demo opens with. Their figures are our par sheets'."""

import tomllib
from functools import cache
from importlib.resources import files

import msgspec

from service.domain.audit.conduct.returns import known_return
from service.domain.game.tables import BestReturn, Table
from service.domain.game.tower import Terms


def shipped_tables() -> list[Table]:
    entries = tomllib.loads(files(__package__).joinpath("tables.toml").read_text("utf-8"))
    return msgspec.convert(entries["tables"], list[Table])


@cache
def shipped_return(terms: Terms) -> BestReturn | None:
    """The return of a game that has the rules and deck of a shipped table."""
    return known_return({table.terms: table.best_return for table in shipped_tables()}, terms)
