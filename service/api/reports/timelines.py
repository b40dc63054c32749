"""Settled hands, rounds and the audit trail: newest first, filtered, a page at a time."""

from flask import Response
from msgspec.structs import asdict

from schemas import reports
from schemas.paging import page_of
from schemas.report_queries import ActionsQuery, SettledHandsQuery
from schemas.rounds import RoundPage, RoundsQuery
from service.adapters.database import hands as settled
from service.adapters.database.timeline import Window
from service.api.auth import OVERSEERS, STAFF
from service.api.reports.queries import CSV, csv_answer, wants_csv
from service.api.routing import Call, Routes, page
from service.api.views import View
from service.app.reports.rounds import counted_until, logged_rounds, lost_rounds
from service.app.reports.timelines import player_hands, read_actions
from service.clock import instant
from service.domain.events.records import Record
from service.domain.ledger.rounds import Round
from service.log.envelope import player_of

routes = Routes("Reports")
_HAND_COLUMNS = ("settled_at", "player", "number", "table", "outcome", "stake", "payout")
_ACTION_COLUMNS = ("at", "actor", "type", "player", "reason", "history", "seq", "data", "amount")


@routes.add(
    "GET /v1/reports/hands",
    allow=OVERSEERS,
    query=SettledHandsQuery,
    answer=page_of(reports.SettledHand),
    also=(CSV,),
)
def list_settled_hands(call: Call) -> View | Response:
    """Settled hands of every player, newest first.

    `from` and `to` are dates, both included, or times, `to` excluded. Read on until `next` is
    null: a page may be short, or even empty, before then.
    """
    casino, query = call.casino, call.query
    house, window, limit = casino.house.current(), _window(call), query["limit"]
    table = house.table(query["table"]).id if "table" in query else None
    wanted = settled.HandFilter(table, query.get("outcome"), query["min_payout"])
    if "player" in query:
        player, _ = casino.players.get(query["player"])
        hands, cursor = player_hands(casino.log, player, wanted, window, limit)
    else:
        hands, cursor = settled.latest(casino.database, wanted, window, limit)
    return _answer(call, "hands", _HAND_COLUMNS, [asdict(hand) for hand in hands], cursor)


@routes.add("GET /v1/reports/rounds", allow=STAFF, query=RoundsQuery, answer=RoundPage, also=(CSV,))
def list_rounds(call: Call) -> View | Response:
    """Each debit asked of the seamless wallet, with how it closed. Newest first.

    `id` is a debit's. `from` and `to` go by when it was requested. With `lost`, the list is instead
    of the rounds that a restore took out of the log, as far as the database had them.
    """
    casino, query = call.casino, call.query
    as_of, read = counted_until(casino), lost_rounds if query["lost"] else logged_rounds
    rounds, cursor = read(casino, query.get("id"), _window(call), query["limit"])
    answer = _answer(call, "rounds", Round.__struct_fields__, [*map(asdict, rounds)], cursor)
    return answer if isinstance(answer, Response) else answer | {"as_of": as_of}


@routes.add(
    "GET /v1/audit/actions",
    allow=OVERSEERS,
    query=ActionsQuery,
    answer=page_of(reports.StaffAction),
    also=(CSV,),
)
def list_actions(call: Call) -> View | Response:
    """The audit trail: who did what to the house or to an account, and why. Newest first."""
    wanted: dict[str, str] = {
        name: call.query[name] for name in ("type", "actor", "player") if name in call.query
    }
    records, cursor = read_actions(call.casino.log, wanted, _window(call), call.query["limit"])
    rows = [*map(_action_view, records)]
    if wants_csv(call):  # `data` is the event's JSON, which counts in the smallest unit
        rows = [row | {"amount": getattr(row["data"], "amount", None)} for row in rows]
    return _answer(call, "actions", _ACTION_COLUMNS, rows, cursor)


def _window(call: Call) -> Window:
    first, last, after = (call.query.get(name) for name in ("first", "last", "after"))
    return Window(first and instant(first), last and instant(last), after)


def _answer(
    call: Call, name: str, columns: tuple[str, ...], rows: list[View], cursor: str | None
) -> View | Response:
    if not wants_csv(call):
        return page(rows, cursor)
    if cursor:
        call.headers["Next-Cursor"] = cursor
    return csv_answer(call, name, columns, rows)


def _action_view(record: Record) -> View:
    return {
        "at": record.at,
        "actor": record.actor,
        "type": record.type,
        "history": record.history,
        "seq": record.seq,
        "player": player_of(record.history),
        "reason": getattr(record.data, "reason", None),
        "data": record.data,
    }
