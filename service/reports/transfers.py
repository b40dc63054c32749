"""Every player's deposits, withdrawals and adjustments."""

from collections.abc import Mapping

from flask import Response
from msgspec.structs import asdict

from schemas import back_office as schemas
from schemas.paging import dated_page_of
from service.domain.markets import (
    home_market,
)
from service.http.auth import OVERSEERS
from service.http.routing import Call, Routes, Scoping
from service.http.views import View
from service.log.envelope import history_of
from service.reports.queries import (
    CSV,
    filters_of,
    freshness,
    list_answer,
    records_at,
    window_of,
)
from service.store.database import transfers
from service.store.database.timeline import Page, Window
from service.store.log import Log

routes = Routes("Back office")
_COLUMNS = (
    "at",
    "player",
    "type",
    "amount",
    "reference",
    "provider",
    "reason",
    "actor",
    "seq",
)


@routes.add(
    "GET /v1/reports/transfers",
    scoping=Scoping.BRAND,
    query=schemas.AllTransfersQuery,
    answer=dated_page_of(schemas.PlayerTransfer),
    allow=OVERSEERS,
    also=(CSV,),
)
def list_all_transfers(call: Call) -> View | Response:
    """Every player's deposits, withdrawals and adjustments, newest first."""
    fresh = freshness(call)
    wanted = filters_of(call, "player", "type", "reference", "provider", "actor")
    home = home_market(call.casino.house.last_known())  # no other market has purses
    found: Page[View] = [], None
    if call.selection.admits(home):
        rows, cursor = _read(call.casino.log, wanted, window_of(call), call.query["limit"])
        found = [row | asdict(home) for row in rows], cursor
    return list_answer(call, "transfers", _COLUMNS, found, fresh)


def _read(log: Log, wanted: Mapping[str, str], window: Window, limit: int) -> Page[View]:
    """A page of transfers. Only an adjustment has a reason, which is read from its event."""
    shard = log.keys(history_of(wanted["player"])).shard if "player" in wanted else None
    rows, cursor = transfers.latest(log.database, wanted, shard, window, limit)
    places = [(row.shard, row.position) for row in rows if row.type == "adjustment"]
    reasons = {
        place: getattr(record.data, "reason", None)
        for place, record in zip(places, records_at(log, places), strict=True)
    }
    found = [row._asdict() for row in rows]
    for each in found:
        each["reason"] = reasons.get((each.pop("shard"), each.pop("position")))
    return found, cursor
