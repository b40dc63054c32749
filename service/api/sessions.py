"""Launching the table from an operator's lobby, and leaving it."""

from urllib.parse import urlencode

from schemas import answers, sessions
from service.domain.brands import MAIN
from service.domain.events.player import SessionEnded
from service.http.auth import OPERATOR, PLAYS
from service.http.calls import execute, public_origin, showing_player
from service.http.routing import Call, Routes, Scoping
from service.http.views import View

routes = Routes("Accounts")


@routes.add(
    "POST /v1/sessions",
    allow=OPERATOR,
    body=sessions.SessionRequest,
    answer=sessions.Launch,
    status=201,
    scoping=Scoping.BRAND,
)
def create_session(call: Call) -> dict[str, str]:
    """Get the URL at which a player plays, opening their account if it is new.

    `wallet`, `brand` and `currency` are fixed when the account opens. `max_stake` caps the account
    until a launch changes it, or lifts it with null. `session` is your own id for the sitting,
    which comes back in calls to your wallet. The URL holds the token: give it to this player alone.

    The player's earlier tokens end. Their latest `session`, launched again, keeps its time and net
    result.
    """
    with showing_player(call, call.body["player"]):
        player, token = call.casino.sessions.open(call.caller.actor, **call.body)
    # The server never sees the token in the fragment, yet must know who may frame the page.
    page = {"brand": player.brand != MAIN and player.brand, "language": call.body.get("language")}
    query = urlencode({name: value for name, value in page.items() if value})
    return {"url": f"{public_origin(call)}/{query and '?'}{query}#token={token['token']}", **token}


@routes.add("DELETE /v1/players/{id}/session", allow=PLAYS, answer=answers.Result)
def end_session(call: Call, player_id: str) -> View:
    """Log out: end all of the player's tokens. An open hand is kept."""
    return execute(call, player_id, SessionEnded())
