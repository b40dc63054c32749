"""The audit trail."""

from typing import Any

from schemas.report_queries import ActionsQuery
from service.clock import Instant
from service.domain.audit.trail import SCOPES, brand_of, market_named, player_in
from service.domain.events.declaration import Scope
from service.domain.events.records import Record, as_stored
from service.http.routing import Call
from service.log.envelope import history_of, player_of
from service.projections.histories import actions, staff_play
from service.reports.lists import Reports, wants_csv
from service.reports.queries import filters_of, records_at, window_of
from service.store.database.timeline import merged
from service.views.shapes import InAnyMarket, Page, page, shaped

routes = Reports("Reports")
_COLUMNS = ("at", "actor", "type", "player", "reason", "history", "seq", "data", "amount")


class StaffAction(InAnyMarket):
    at: Instant
    actor: str
    type: str
    history: str
    seq: int
    player: str | None
    reason: str | None
    data: dict[str, Any]


@routes.add_list("GET /v1/audit/actions", *_COLUMNS, query=ActionsQuery)
def list_actions(call: Call) -> Page[StaffAction]:
    """The audit trail: who did what to the house or to an account, and why. Newest first.

    The `scope` is `controls`; `accounts`, which adds the openings, deposits and withdrawals that
    staff keys wrote; or `all`, which adds their play. The default is `controls`, or with a `type`
    or an `actor`, `all`.
    """
    log, selection, limit = call.casino.log, call.selection, call.query["limit"]
    wanted, window = filters_of(call, "type", "actor", "player"), window_of(call)
    usual = Scope.ALL if wanted.keys() & {"type", "actor"} else Scope.CONTROLS
    scope, kind = Scope(call.query.get("scope", usual)), wanted.get("type")
    shard = log.keys(history_of(wanted["player"])).shard if "player" in wanted else None
    with log.database.snapshot():
        pages = [actions.latest(log.database, selection, wanted, scope, window, limit)]
        if scope is Scope.ALL and (kind is None or SCOPES.get(kind) is Scope.ALL):
            pages.append(staff_play.latest(log.database, selection, wanted, shard, window, limit))
    places, cursor = merged(pages, limit)
    rows: list[Any] = [_view(call, each) for each in records_at(log, [at[1:] for at in places])]
    if wants_csv(call):  # `data` is the event's JSON, which counts in the smallest unit
        rows = [row | {"amount": getattr(row["data"], "amount", None)} for row in rows]
    return page(rows, cursor)


def _view(call: Call, record: Record) -> StaffAction:
    about = {"player": player_in(record), "reason": getattr(record.data, "reason", None)}
    return shaped(StaffAction, about, record, _market(call, record), data=as_stored(record).data)


def _market(call: Call, record: Record) -> InAnyMarket:
    """An event's market. A house event about no one brand is in the store's currency."""
    if player := player_of(record.history):
        return shaped(InAnyMarket, call.casino.players.market_of(player))
    house = call.casino.house.last_known()
    money = market_named(house, record.data) or house.money
    return shaped(InAnyMarket, money, brand=brand_of(record.data))
