"""The audit trail."""

from collections.abc import Mapping

from flask import Response
from msgspec.structs import asdict

from schemas import reports
from schemas.paging import dated_page_of
from schemas.report_queries import ActionsQuery
from service.domain.audit.trail import SCOPES, brand_of, player_in
from service.domain.events.declaration import Scope
from service.domain.events.records import Record, as_stored
from service.domain.markets import (
    Selection,
)
from service.http.auth import OVERSEERS
from service.http.routing import Call, Routes, Scoping
from service.http.views import View
from service.log.envelope import history_of, player_of
from service.projections.histories import actions, staff_play
from service.reports.queries import (
    CSV,
    filters_of,
    freshness,
    list_answer,
    records_at,
    wants_csv,
    window_of,
)
from service.store.database.timeline import Page, Window, merged
from service.store.log import Log

routes = Routes("Reports")
_COLUMNS = ("at", "actor", "type", "player", "reason", "history", "seq", "data", "amount")


@routes.add(
    "GET /v1/audit/actions",
    scoping=Scoping.BRAND,
    allow=OVERSEERS,
    query=ActionsQuery,
    answer=dated_page_of(reports.StaffAction),
    also=(CSV,),
)
def list_actions(call: Call) -> View | Response:
    """The audit trail: who did what to the house or to an account, and why. Newest first.

    The `scope` is `controls`; `accounts`, which adds the openings, deposits and withdrawals that
    staff keys wrote; or `all`, which adds their play. The default is `controls`, or with a `type`
    or an `actor`, `all`.
    """
    fresh, wanted, query = freshness(call), filters_of(call, "type", "actor", "player"), call.query
    usual = Scope.ALL if wanted.keys() & {"type", "actor"} else Scope.CONTROLS
    scope = Scope(query.get("scope", usual))
    records, cursor = _read(
        call.casino.log, call.selection, wanted, scope, window_of(call), query["limit"]
    )
    rows = [_view(record) | _market(call, record) for record in records]
    if wants_csv(call):  # `data` is the event's JSON, which counts in the smallest unit
        rows = [row | {"amount": getattr(row["data"], "amount", None)} for row in rows]
    return list_answer(call, "actions", _COLUMNS, (rows, cursor), fresh)


def _read(
    log: Log,
    selection: Selection,
    wanted: Mapping[str, str],
    scope: Scope,
    window: Window,
    limit: int,
) -> Page[Record]:
    """`wanted` may name a type, an actor and a player."""
    database, kind = log.database, wanted.get("type")
    shard = log.keys(history_of(wanted["player"])).shard if "player" in wanted else None
    with database.snapshot():
        pages = [actions.latest(database, selection, wanted, scope, window, limit)]
        if scope is Scope.ALL and (kind is None or SCOPES.get(kind) is Scope.ALL):
            pages.append(staff_play.latest(database, selection, wanted, shard, window, limit))
    places, cursor = merged(pages, limit)
    return records_at(log, [place[1:] for place in places]), cursor


def _view(record: Record) -> View:
    return {
        "at": record.at,
        "actor": record.actor,
        "type": record.type,
        "history": record.history,
        "seq": record.seq,
        "player": player_in(record),
        "reason": getattr(record.data, "reason", None),
        "data": as_stored(record).data,
    }


def _market(call: Call, record: Record) -> View:
    """A house event may be about no one brand. Its amounts are by default the store's."""
    if player := player_of(record.history):
        return asdict(call.casino.players.market_of(player))
    house = call.casino.house.last_known()
    money = house.currencies.get(getattr(record.data, "currency", None) or "", house.money)
    return {"brand": brand_of(record.data), **vars(money)}
