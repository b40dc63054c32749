"""Settled hands, newest first."""

from collections.abc import Iterator

from flask import Response
from msgspec.structs import asdict

from schemas import reports
from schemas.paging import dated_page_of
from schemas.report_queries import SettledHandsQuery
from service.domain.ledger.postings import SettledHand
from service.domain.markets import (
    Market,
    account_market,
    home_market,
)
from service.domain.player.state import Player
from service.http.auth import OVERSEERS
from service.http.routing import Call, Routes, Scoping
from service.http.views import View
from service.log.envelope import history_of
from service.projections.histories import hands as settled
from service.projections.histories.hands import HandFilter
from service.projections.histories.reading import read_hands
from service.projections.ledger.reading import book_before
from service.reports.queries import (
    CSV,
    freshness,
    list_answer,
    window_of,
)
from service.store.database.timeline import Page, Window
from service.store.log import Log

routes = Routes("Reports")
_COLUMNS = ("settled_at", "player", "number", "table", "outcome", "stake", "payout")


_MOST_HANDS_READ = 2000
_HANDS_AT_ONCE = 100


@routes.add(
    "GET /v1/reports/hands",
    scoping=Scoping.BRAND,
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
    wanted = HandFilter(table, query.get("outcome"), query["min_payout"])
    if "player" in query:
        player, _ = casino.players.get(query["player"])
        market = account_market(home_market(house), player)
        hands, cursor = (
            _player_hands(casino.log, player, market, wanted, window, limit)
            if call.selection.admits(market)
            else ([], None)
        )
    else:
        hands, cursor = settled.latest(casino.database, call.selection, wanted, window, limit)
    return list_answer(call, "hands", _COLUMNS, ([*map(asdict, hands)], cursor), fresh, ["free"])


def _player_hands(
    log: Log, player: Player, market: Market, wanted: HandFilter, window: Window, limit: int
) -> Page[SettledHand]:
    """One player's hands come from their own history. The cursor is a hand's number."""
    first = _settled_before(log, player, window.start) + 1 if window.start else 1
    last = player.hands_played - bool(player.open_hand)
    if window.after:
        last = min(last, int(window.after, 16) - 1)
    if window.end:
        last = min(last, _settled_before(log, player, window.end))
    found = []
    for read, hand in enumerate(_backwards(log, player, market, first, last), 1):
        if wanted.admits(hand):
            found.append(hand)
        if hand.number > first and (len(found) == limit or read == _MOST_HANDS_READ):
            return found, f"{hand.number:030x}"
    return found, None


def _settled_before(log: Log, player: Player, at: str) -> int:
    return book_before(log, history_of(player.id), at, player.head.seq).totals.hands


def _backwards(
    log: Log, player: Player, market: Market, first: int, last: int
) -> Iterator[SettledHand]:
    for high in range(last, first - 1, -_HANDS_AT_ONCE):
        for hand in reversed(read_hands(log, player, max(high - _HANDS_AT_ONCE + 1, first), high)):
            if end := hand.settled:
                bet = hand.bet
                yield SettledHand(
                    player.id,
                    bet.hand,
                    bet.table,
                    bet.stake,
                    end.payout,
                    end.outcome,
                    hand.at,
                    free=bet.free,
                    **asdict(market),
                )
