"""Every player as they stand."""

from functools import partial
from typing import Any

from msgspec import convert

from schemas.report_queries import PlayersQuery
from service.clock import Instant
from service.domain.player.state import FOR_EVER
from service.http.auth import STAFF
from service.http.routing import Call
from service.projections.histories import accounts
from service.projections.histories.accounts import AccountFilter
from service.reports.lists import Reports
from service.views.shapes import InMarket, Page, first_page, shaped

routes = Reports("Back office", STAFF)


class Account(InMarket):
    id: str
    purse: int
    stack: int
    in_play: int
    balance: int
    seamless: bool
    hands_played: int
    suspended: bool
    excluded_until: Instant | None
    excluded_permanently: bool
    closed: bool
    opened_at: Instant
    last_event_at: Instant


@routes.add_list("GET /v1/players", query=PlayersQuery)
def list_players(call: Call) -> Page[Account]:
    """Players by id, or with a balance filter the largest balance first.

    `search` is any part of an id, in any case. A balance is `purse` + `stack` + `in_play`.
    """
    wanted, limit, now = (
        convert(call.query, AccountFilter),
        call.query["limit"],
        call.casino.clock(),
    )
    balance, _, player = call.query.get("after", "").partition("~")
    after = (int(balance), player) if player else None
    rows = accounts.matching(call.casino.database, call.selection, wanted, now, after, limit + 1)
    return first_page(rows, limit, lambda row: f"{row.balance}~{row.player}", partial(_view, now))


def _view(now: Instant, row: Any) -> Account:
    until = row.excluded_until if now < row.excluded_until else None
    return shaped(
        Account, row, id=row.player, excluded_until=until, excluded_permanently=until == FOR_EVER
    )
