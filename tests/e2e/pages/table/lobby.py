"""The least that an operator's lobby can be: a page on another site, which frames the table."""

from html import escape
from urllib.parse import urlencode

from werkzeug import Request, Response

from tests.world import ok

PAGE = """<!doctype html><html lang="en"><title>Lobby</title>
<meta name="viewport" content="width=device-width">
<script>heard = []; addEventListener("message", (event) => heard.push(event.data))</script>
<body style="margin: 0"><iframe title="Game" src="{}"
  style="display: block; border: 0; width: 100%; height: 100vh"></iframe>"""

# What a browser that blocks third-party storage does to a framed page.
BLOCK_STORAGE = """
if (window !== top) for (const name of ["localStorage", "sessionStorage"]) {
  Object.defineProperty(window, name, {get() { throw new DOMException("", "SecurityError") }});
}"""


@Request.application
def lobby(request):
    """`/play?game=URL` frames that URL. Any other path is the lobby's home."""
    game = request.args.get("game")
    return Response(PAGE.format(escape(game)) if game else "<h1>Home</h1>", mimetype="text/html")


def launch(account, **session):
    body = {"player": account.id, "session": "s-1", "table": "ruby"} | session
    url = ok(account.world.operator.post("/v1/sessions", **body))["url"]
    return url.replace("http://localhost", account.world.url)  # the test client's host


def frame(page, home, account, **session):
    page.goto(f"{home}/play?{urlencode({'game': launch(account, **session)})}")
    return page.frames[1]


def heard(page):
    """The messages that the lobby has had, each as (type, its own fields)."""
    messages = page.evaluate("heard")
    assert {(each.pop("source"), each.pop("session")) for each in messages} <= {
        ("fortunes-tower", "s-1")
    }
    return [(each.pop("type"), each) for each in messages]
