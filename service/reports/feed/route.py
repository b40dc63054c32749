"""The feed, by which an operator's own systems follow what happens."""

from schemas.report_queries import FeedQuery
from service.http.auth import STAFF
from service.http.routing import Call
from service.reports.feed.cursor import read_cursor
from service.reports.feed.reading import FeedPage, read_feed
from service.reports.lists import Reports

routes = Reports("Feed", STAFF)


@routes.add("GET /v1/feed", query=FeedQuery)
def list_feed_items(call: Call) -> FeedPage:
    """Every settled hand, transfer and change of a player's standing, each exactly once.

    One player's items keep their order. `next` is never null: store it with the page's items, and
    send it as `after`, at once if `more` is true and otherwise after a pause.
    """
    casino, text = call.casino, call.query.get("after")
    after = read_cursor(text) if text else None
    return read_feed(casino.log, casino.house, call.selection, after, call.query["limit"])
