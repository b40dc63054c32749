"""Settled hands, rounds and the audit trail: newest first, filtered, a page at a time."""

from flask import Response
from msgspec.structs import asdict

from schemas import reports
from schemas.paging import dated_page_of
from schemas.report_queries import ActionsQuery, SettledHandsQuery
from schemas.rounds import RoundPage, RoundsQuery
from service.domain.events.declaration import Scope
from service.domain.events.records import Record, as_stored
from service.domain.ledger.rounds import Round
from service.http.auth import OVERSEERS, STAFF
from service.http.routing import Call, Routes
from service.http.views import View
from service.log.envelope import player_of
from service.projections.histories import hands as settled
from service.reports.queries import CSV, filters_of, freshness, list_answer, wants_csv, window_of
from service.reports.rounds import counted_until, logged_rounds, lost_rounds
from service.reports.timeline_lists import player_hands, read_actions

routes = Routes("Reports")
_HAND_COLUMNS = ("settled_at", "player", "number", "table", "outcome", "stake", "payout")
_ACTION_COLUMNS = ("at", "actor", "type", "player", "reason", "history", "seq", "data", "amount")


@routes.add(
    "GET /v1/reports/hands",
    allow=OVERSEERS,
    query=SettledHandsQuery,
    answer=dated_page_of(reports.SettledHand),
    also=(CSV,),
)
def list_settled_hands(call: Call) -> View | Response:
    """Settled hands of every player, newest first.

    `from` and `to` are dates, both included, or times, `to` excluded. Read on until `next` is
    null: a page may be short, or even empty, before then.
    """
    casino, query, fresh = call.casino, call.query, freshness(call)
    house, window, limit = casino.house.current(), window_of(call), query["limit"]
    table = house.table(query["table"]).id if "table" in query else None
    wanted = settled.HandFilter(table, query.get("outcome"), query["min_payout"])
    if "player" in query:
        player, _ = casino.players.get(query["player"])
        hands, cursor = player_hands(casino.log, player, wanted, window, limit)
    else:
        hands, cursor = settled.latest(casino.database, wanted, window, limit)
    return list_answer(call, "hands", _HAND_COLUMNS, ([*map(asdict, hands)], cursor), fresh)


@routes.add("GET /v1/reports/rounds", allow=STAFF, query=RoundsQuery, answer=RoundPage, also=(CSV,))
def list_rounds(call: Call) -> View | Response:
    """Each debit asked of the seamless wallet, with how it closed. Newest first.

    `id` is a debit's. `from` and `to` go by when it was requested. With `lost`, the list is instead
    of the rounds that a restore took out of the log, as far as the database had them.
    """
    casino, query = call.casino, call.query
    as_of, read = counted_until(casino), lost_rounds if query["lost"] else logged_rounds
    rounds, cursor = read(casino, query.get("id"), window_of(call), query["limit"])
    found = ([*map(asdict, rounds)], cursor)
    return list_answer(call, "rounds", Round.__struct_fields__, found, {"as_of": as_of})


@routes.add(
    "GET /v1/audit/actions",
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
    records, cursor = read_actions(call.casino.log, wanted, scope, window_of(call), query["limit"])
    rows = [*map(_action_view, records)]
    if wants_csv(call):  # `data` is the event's JSON, which counts in the smallest unit
        rows = [row | {"amount": getattr(row["data"], "amount", None)} for row in rows]
    return list_answer(call, "actions", _ACTION_COLUMNS, (rows, cursor), fresh)


def _action_view(record: Record) -> View:
    return {
        "at": record.at,
        "actor": record.actor,
        "type": record.type,
        "history": record.history,
        "seq": record.seq,
        "player": player_of(record.history),
        "reason": getattr(record.data, "reason", None),
        "data": as_stored(record).data,
    }
