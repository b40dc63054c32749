"""The feed, by which an operator's own systems follow what happens."""

from schemas.feed import FeedPage, FeedQuery
from service.http.auth import STAFF
from service.http.routing import Call, Routes, Scoping, page
from service.http.views import View
from service.reports.feed.cursor import read_cursor
from service.reports.feed.reading import read_feed

routes = Routes("Feed")


@routes.add("GET /v1/feed", scoping=Scoping.BRAND, allow=STAFF, query=FeedQuery, answer=FeedPage)
def list_feed_items(call: Call) -> View:
    """Every settled hand, transfer and change of a player's standing, each exactly once.

    One player's items keep their order. `next` is never null: store it with the page's items, and
    send it as `after`, at once if `more` is true and otherwise after a pause.
    """
    after = call.query.get("after")
    found = read_feed(
        call.casino.log,
        call.casino.house,
        call.selection,
        read_cursor(after) if after else None,
        call.query["limit"],
    )
    return page(found.items, found.next) | {"more": found.more}
