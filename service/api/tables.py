"""What anyone may read: the house, its tables, and any tower from its seeds."""

from functools import partial

from schemas.paging import BrandQuery, TablesQuery
from schemas.replay import ReplayRequest
from service.domain.brands import MAIN, Brand
from service.domain.game.replay import Replay, replay_request
from service.domain.house.offers import offer_at
from service.domain.house.state import House
from service.domain.player.refusals import InvalidCurrency
from service.http.auth import ANYONE
from service.http.routing import Call, Routes
from service.views.house import HouseView, TableView, house_view, table_view
from service.views.shapes import Page, first_page

routes = Routes("Tables", allow=ANYONE)


@routes.add("GET /v1/house", query=BrandQuery)
def get_house(call: Call) -> HouseView:
    """The store's identity, currency and log keys, and the pauses that stop a `brand`."""
    return house_view(call.casino.house.current(), call.query.get("brand"))


@routes.add("GET /v1/tables", query=TablesQuery)
def list_tables(call: Call) -> Page[TableView]:
    """The tables, in the order in which they opened.

    With a `brand`, only those that it offers, in `currency`. Without one, all of them, with the
    main brand's stakes. A `stakes` of null means the multiples of `min_stake` up to `max_stake`.

    `best_return` allows for rounded payouts: at `stake`, or else at each table's `min_stake`.
    """
    house, limit = call.casino.house.current(), call.query["limit"]
    brand = house.brand(call.query.get("brand", MAIN))
    currency = _currency(house, brand, call.query.get("currency"))
    tables = list(house.tables.values())
    if "after" in call.query:
        tables = tables[tables.index(house.table(call.query["after"])) + 1 :]
    offers = [offer_at(table, brand, currency) for table in tables]
    offers = [offer for offer in offers if offer.stakes or "brand" not in call.query]
    view = partial(table_view, house, brand_id=brand.id, stake=call.query.get("stake"))
    return first_page(offers, limit, lambda offer: offer.table.id, view)


@routes.add("POST /v1/replay", body=ReplayRequest)
def replay(call: Call) -> Replay:
    """Deal a whole tower from its seeds, or score given cards. This changes nothing."""
    return replay_request(call.body, lambda table: call.casino.house.current().table(table).terms)


def _currency(house: House, brand: Brand, asked: str | None) -> str:
    usual = (
        [house.currency] if brand.id == MAIN else brand.offered_currencies or [*brand.currencies]
    )
    if asked is None and len(usual) == 1:
        return usual[0]
    if asked not in brand.currencies:
        raise InvalidCurrency(f"currency: Name one of {', '.join(brand.currencies)}.")
    return asked
