"""Settled hands, newest first."""

from collections.abc import Iterator

from schemas.report_queries import SettledHandsQuery
from service.domain.ledger.postings import SettledHand
from service.domain.markets import Market, account_market, home_market
from service.domain.player.state import Player
from service.http.routing import Call
from service.log.envelope import history_of
from service.projections.histories import hands as settled
from service.projections.histories.hands import HandFilter
from service.projections.histories.reading import read_hands
from service.projections.ledger.reading import book_before
from service.reports.lists import Reports
from service.reports.queries import window_of
from service.store.database.timeline import Window
from service.store.log import Log
from service.views.shapes import Page, page, shaped

routes = Reports("Reports")
_COLUMNS = ("settled_at", "player", "number", "table", "outcome", "stake", "payout", "free")
_MOST_HANDS_READ = 2000
_HANDS_AT_ONCE = 100


@routes.add_list("GET /v1/reports/hands", *_COLUMNS, query=SettledHandsQuery)
def list_settled_hands(call: Call) -> Page[SettledHand]:
    """Settled hands of every player, newest first.

    `from` and `to` are dates, both included, or times, `to` excluded. Read on until `next` is
    null: a page may be short, or even empty, before then.
    """
    casino, query = call.casino, call.query
    house, window, limit = casino.house.current(), window_of(call), query["limit"]
    table = house.table(query["table"]).id if "table" in query else None
    wanted = HandFilter(table, query.get("outcome"), query["min_payout"])
    if "player" not in query:
        return page(*settled.latest(casino.database, call.selection, wanted, window, limit))
    player, _ = casino.players.get(query["player"])
    market = account_market(home_market(house), player)
    if not call.selection.admits(market):
        return page([], None)
    return _player_hands(casino.log, player, market, wanted, window, limit)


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
            return page(found, f"{hand.number:030x}")
    return page(found, None)


def _settled_before(log: Log, player: Player, at: str) -> int:
    totals = book_before(log, history_of(player.id), at, player.head.seq).totals
    return totals.hands + totals.free_hands


def _backwards(
    log: Log, player: Player, market: Market, first: int, last: int
) -> Iterator[SettledHand]:
    for high in range(last, first - 1, -_HANDS_AT_ONCE):
        for hand in reversed(read_hands(log, player, max(high - _HANDS_AT_ONCE + 1, first), high)):
            if hand.settled:
                about = {"player": player.id, "number": hand.number, "settled_at": hand.at}
                yield shaped(SettledHand, about, hand.bet, hand.settled, market)
