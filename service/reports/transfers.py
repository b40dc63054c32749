"""Every player's deposits, withdrawals and adjustments."""

from schemas.report_queries import AllTransfersQuery
from service.domain.markets import home_market
from service.http.routing import Call
from service.log.envelope import history_of
from service.reports.lists import Reports
from service.reports.queries import filters_of, records_at, window_of
from service.store.database import transfers
from service.views.shapes import InMarket, Page, page, shaped
from service.views.transfers import TransferView

routes = Reports("Back office")
_COLUMNS = ("at", "player", "type", "amount", "reference", "provider", "reason", "actor", "seq")


class PlayerTransfer(TransferView, InMarket):
    player: str


@routes.add_list("GET /v1/reports/transfers", *_COLUMNS, query=AllTransfersQuery)
def list_all_transfers(call: Call) -> Page[PlayerTransfer]:
    """Every player's deposits, withdrawals and adjustments, newest first."""
    log, home = call.casino.log, home_market(call.casino.house.last_known())
    if not call.selection.admits(home):  # no other market has purses
        return page([], None)
    wanted = filters_of(call, "player", "type", "reference", "provider", "actor")
    shard = log.keys(history_of(wanted["player"])).shard if "player" in wanted else None
    rows, cursor = transfers.latest(
        log.database, wanted, shard, window_of(call), call.query["limit"]
    )
    # Only an adjustment has a reason, which is read from its event.
    places = [(row.shard, row.position) for row in rows if row.type == "adjustment"]
    events = {at: record.data for at, record in zip(places, records_at(log, places), strict=True)}
    items = (
        shaped(PlayerTransfer, row, home, events.get((row.shard, row.position)), {"reason": None})
        for row in rows
    )
    return page(items, cursor)
