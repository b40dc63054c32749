"""What anyone may read: the house, its tables, and any tower from its seeds."""

from schemas import answers
from schemas.paging import TablesQuery, page_of
from schemas.replay import ReplayRequest
from service.domain.game.replay import Replay, replay_request
from service.http.auth import ANYONE
from service.http.paging import first_page
from service.http.routing import Call, Routes, page
from service.http.views import View, house_view, table_view

routes = Routes("Tables")


@routes.add("GET /v1/house", allow=ANYONE, answer=answers.House)
def get_house(call: Call) -> View:
    """The store's identity, currency and log keys, the first key first."""
    return house_view(call.casino.house.current())


@routes.add("GET /v1/tables", allow=ANYONE, query=TablesQuery, answer=page_of(answers.Table))
def list_tables(call: Call) -> View:
    """The tables, in the order in which they opened.

    `best_return` allows for rounded payouts: at `stake`, or else at each table's `min_stake`.
    """
    house, limit = call.casino.house.current(), call.query["limit"]
    tables = list(house.tables.values())
    if "after" in call.query:
        tables = tables[tables.index(house.table(call.query["after"])) + 1 :]
    tables, cursor = first_page(tables, limit, lambda table: table.id)
    return page([table_view(house, table, call.query.get("stake")) for table in tables], cursor)


@routes.add("POST /v1/replay", allow=ANYONE, body=ReplayRequest, answer=answers.Replay)
def replay(call: Call) -> Replay:
    """Deal a whole tower from its seeds, or score given cards. This changes nothing."""
    return replay_request(call.body, lambda table: call.casino.house.current().table(table).terms)
