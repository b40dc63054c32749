"""The back office's lists. Workers fill them, so each says how fresh it is."""

from flask import Response
from msgspec import convert

from schemas import back_office as schemas
from schemas.paging import dated_page_of
from service.domain.ledger.period import Period, date_of
from service.http.auth import OVERSEERS, STAFF
from service.http.routing import Call, Routes
from service.http.views import View
from service.projections.histories.accounts import AccountFilter
from service.projections.ledger.periods import summary
from service.reports import account_lists
from service.reports.queries import CSV, filters_of, freshness, list_answer, window_of
from service.reports.report import Standing

routes = Routes("Back office")
_LIST = {"allow": OVERSEERS, "also": (CSV,)}
_HOLDINGS = ("purse", "stack", "in_play", "balance")
_PLAYER_COLUMNS = (
    *("id", *_HOLDINGS, "seamless", "hands_played", "suspended", "excluded_until"),
    *("excluded_permanently", "closed", "opened_at", "last_event_at"),
)
_HAND_COLUMNS = ("started_at", "moved_at", "player", "number", "table", "stake", "row", "payout")
_TRANSFER_COLUMNS = (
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
_BALANCE_COLUMNS = ("date", "player", *_HOLDINGS, "ended", "status")


@routes.add(
    "GET /v1/players",
    query=schemas.PlayersQuery,
    answer=dated_page_of(schemas.Account),
    **_LIST | {"allow": STAFF},
)
def list_players(call: Call) -> View | Response:
    """Players by id, or with a balance filter the largest balance first.

    `search` is any part of an id, in any case. A balance is `purse` + `stack` + `in_play`.
    """
    fresh, wanted, query = freshness(call), convert(call.query, AccountFilter), call.query
    found = account_lists.list_players(call.casino, wanted, query.get("after"), query["limit"])
    return list_answer(call, "players", _PLAYER_COLUMNS, found, fresh)


@routes.add(
    "GET /v1/reports/open-hands",
    query=schemas.OpenHandsQuery,
    answer=dated_page_of(schemas.OpenHand),
    **_LIST,
)
def list_open_hands(call: Call) -> View | Response:
    """Every open hand, oldest first. `payout` is what its last row would pay."""
    fresh = freshness(call)
    found = account_lists.list_open_hands(call.casino, call.query.get("after"), call.query["limit"])
    return list_answer(call, "open-hands", _HAND_COLUMNS, found, fresh)


@routes.add(
    "GET /v1/reports/transfers",
    query=schemas.AllTransfersQuery,
    answer=dated_page_of(schemas.PlayerTransfer),
    **_LIST,
)
def list_all_transfers(call: Call) -> View | Response:
    """Every player's deposits, withdrawals and adjustments, newest first."""
    fresh = freshness(call)
    wanted = filters_of(call, "player", "type", "reference", "provider", "actor")
    found = account_lists.list_transfers(call.casino, wanted, window_of(call), call.query["limit"])
    return list_answer(call, "transfers", _TRANSFER_COLUMNS, found, fresh)


@routes.add(
    "GET /v1/reports/balances", query=schemas.BalancesQuery, answer=schemas.Balances, **_LIST
)
def list_balances(call: Call) -> View | Response:
    """What the house owed each player at the end of the UTC `date`, by default today so far.

    Players who were owed nothing are left out. Once the day has `ended`, and the ledger has passed
    its end, the balances of all pages add up to `closing`.
    """
    casino, query = call.casino, call.query
    day = Period.of(query.get("date") or date_of(casino.clock()))
    standing = Standing(casino)
    view = standing.view(day)
    about = {name: view[name] for name in ("status", "behind", "as_of", "lag")}
    about |= {"date": day.last, "ended": day.end <= standing.counted.as_of}
    with casino.database.snapshot():
        about["closing"] = summary(casino.database, day).totals()["closing"]
        found = account_lists.list_balances(casino, day.last, query.get("after"), query["limit"])
    return list_answer(call, f"balances-{day.last}", _BALANCE_COLUMNS, found, about)
