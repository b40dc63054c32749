"""What anyone may read: the house, its tables, and any tower from its seeds."""

from schemas import answers
from schemas.paging import BrandQuery, TablesQuery, page_of
from schemas.replay import ReplayRequest
from service.domain.brands import MAIN, Brand
from service.domain.game.replay import Replay, replay_request
from service.domain.house.offers import offer_at
from service.domain.house.state import House
from service.domain.player.refusals import InvalidCurrency
from service.http.auth import ANYONE
from service.http.paging import first_page
from service.http.routing import Call, Routes, page
from service.http.views import View, house_view, table_view

routes = Routes("Tables")


@routes.add("GET /v1/house", allow=ANYONE, query=BrandQuery, answer=answers.House)
def get_house(call: Call) -> View:
    """The store's identity, currency and log keys, and the pauses that stop a `brand`."""
    return house_view(call.casino.house.current(), call.query.get("brand"))


@routes.add("GET /v1/tables", allow=ANYONE, query=TablesQuery, answer=page_of(answers.Table))
def list_tables(call: Call) -> View:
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
    offers, cursor = first_page(offers, limit, lambda offer: offer.table.id)
    stake = call.query.get("stake")
    return page([table_view(house, offer, brand.id, stake) for offer in offers], cursor)


@routes.add("POST /v1/replay", allow=ANYONE, body=ReplayRequest, answer=answers.Replay)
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
