"""The columns that name a row's market, and the one test by which every query selects markets."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Column, ColumnElement, FromClause, Integer

from service.domain.markets import Market, Selection
from service.store.database.schema import Name


def market_columns(primary_key: bool = False) -> list[Column[Any]]:
    kinds: dict[str, Any] = {"brand": Name, "currency": Name, "decimals": Integer}
    return [
        Column(name, kind, nullable=False, primary_key=primary_key, autoincrement=False)
        for name, kind in kinds.items()
    ]


def market_in(table: FromClause) -> list[ColumnElement[Any]]:
    """The table's market columns, in the order of Market's fields."""
    return [table.c[name] for name in Market.__struct_fields__]


def market_of(row: Any) -> Market:
    return Market(row.brand, row.currency, row.decimals)


def selected(table: FromClause, selection: Selection) -> list[ColumnElement[bool]]:
    wanted = {"brand": selection.brand, "currency": selection.currency}
    return [table.c[name] == value for name, value in wanted.items() if value is not None]


def among(markets: Collection[Market]) -> dict[str, list[Any]]:
    """The arguments that narrow `Database.find` to these markets, and perhaps a few others."""
    return {name: list({getattr(m, name) for m in markets}) for name in Market.__struct_fields__}
