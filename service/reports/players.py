"""Every player as they stand."""

from typing import Any

from flask import Response
from msgspec import convert

from schemas import back_office as schemas
from schemas.paging import dated_page_of
from service.clock import Instant
from service.domain.player.state import FOR_EVER
from service.http.auth import STAFF
from service.http.paging import first_page
from service.http.routing import Call, Routes, Scoping
from service.http.views import View
from service.projections.histories import accounts
from service.projections.histories.accounts import AccountFilter
from service.reports.queries import CSV, freshness, list_answer

routes = Routes("Back office")
_COLUMNS = (
    *(
        "id",
        "purse",
        "stack",
        "in_play",
        "balance",
        "seamless",
        "hands_played",
        "suspended",
        "excluded_until",
    ),
    *("excluded_permanently", "closed", "opened_at", "last_event_at"),
)


@routes.add(
    "GET /v1/players",
    scoping=Scoping.BRAND,
    query=schemas.PlayersQuery,
    answer=dated_page_of(schemas.Account),
    allow=STAFF,
    also=(CSV,),
)
def list_players(call: Call) -> View | Response:
    """Players by id, or with a balance filter the largest balance first.

    `search` is any part of an id, in any case. A balance is `purse` + `stack` + `in_play`.
    """
    fresh, wanted, query = freshness(call), convert(call.query, AccountFilter), call.query
    now, (balance, _, player) = call.casino.clock(), query.get("after", "").partition("~")
    after = (int(balance), player) if player else None
    rows = accounts.matching(
        call.casino.database, call.selection, wanted, now, after, query["limit"] + 1
    )
    rows, cursor = first_page(rows, query["limit"], lambda row: f"{row.balance}~{row.player}")
    found = [_view(row._asdict(), now) for row in rows]
    return list_answer(call, "players", _COLUMNS, (found, cursor), fresh)


def _view(row: dict[str, Any], now: Instant) -> View:
    player, until = row.pop("player"), row["excluded_until"]
    excluded = {
        "excluded_until": until if now < until else None,
        "excluded_permanently": until == FOR_EVER,
    }
    del row["shard"]
    return row | excluded | {"id": player}
