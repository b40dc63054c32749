"""Settled hands, newest first."""

from schemas.report_queries import SettledHandsQuery
from service.domain.ledger.postings import SettledHand
from service.http.routing import Call
from service.log.envelope import history_of
from service.projections.histories import hands
from service.reports.lists import Reports
from service.reports.queries import window_of
from service.views.shapes import Page, page

routes = Reports("Reports")
_COLUMNS = ("settled_at", "player", "number", "table", "outcome", "stake", "payout", "free")


@routes.add_list("GET /v1/reports/hands", *_COLUMNS, query=SettledHandsQuery)
def list_settled_hands(call: Call) -> Page[SettledHand]:
    """Settled hands of every player, newest first.

    `from` and `to` are dates, both included, or times, `to` excluded. Read on until `next` is
    null: a page may be short, or even empty, before then.
    """
    casino, query = call.casino, call.query
    table = casino.house.current().table(query["table"]).id if "table" in query else None
    wanted = hands.HandFilter(table, query.get("outcome"), query["min_payout"])
    asked = (call.selection, wanted, window_of(call), query["limit"])
    if "player" not in query:
        return page(*hands.latest(casino.database, *asked))
    player, _ = casino.players.get(query["player"])
    shard = casino.log.keys(history_of(player.id)).shard
    return page(*hands.of_player(casino.database, shard, player.id, *asked))
