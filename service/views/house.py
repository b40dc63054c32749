"""The house and its tables as the API shows them, to one brand or to all."""

from typing import TypedDict

from service.domain.game.tables import BestReturn
from service.domain.house.offers import Offer
from service.domain.house.state import House
from service.views.hands import Terms
from service.views.shapes import shaped


class HouseView(TypedDict):
    store: str
    epoch: int
    shards: int
    demo: bool
    currency: str
    decimals: int
    paused: bool
    paused_tables: list[str]
    log_key: str
    log_keys: list[str]
    rotations: list[str]


class TableLimits(TypedDict):
    min_stake: int
    max_stake: int
    min_buy_in: int
    max_buy_in: int


class TableView(Terms, TableLimits):
    id: str
    name: str
    stakes: list[int] | None
    paused: bool
    best_return: BestReturn | None
    unrounded_return: BestReturn | None
    largest_payout: int
    volatility: float | None
    player_edge: bool
    allow_player_edge: bool
    show_odds: bool


def house_view(house: House, brand_id: str | None) -> HouseView:
    return shaped(
        HouseView,
        house,
        log_key=house.auditors_key,
        paused=house.is_paused(None, brand_id),
        paused_tables=sorted(house.paused_tables(brand_id)),
    )


def table_view(
    house: House, offer: Offer, brand_id: str | None, stake: int | None = None
) -> TableView:
    """A table as offered, with its return at `stake` or else at the least, where it is lowest."""
    table, stakes = offer.table, offer.stakes
    least, most = (stakes[0], stakes[-1]) if stakes else (table.least_stake, table.max_stake)
    uncut = isinstance(stakes, range) and offer.covers(table.max_stake)
    return shaped(
        TableView,
        table,
        stakes=None if stakes and isinstance(stakes, range) else list(stakes),
        min_stake=least,
        max_stake=table.max_stake if uncut else most,
        largest_payout=table.largest_payout(most),
        best_return=table.return_at(stake or least),
        unrounded_return=table.best_return,
        paused=house.is_paused(table.id, brand_id),
    )
