"""Launching the table from an operator's lobby."""

from flask import request

from schemas import sessions
from service.http.auth import OPERATOR
from service.http.calls import showing_player
from service.http.routing import Call, Routes, Scoping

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

    `wallet` is fixed when the account opens. `session` is your own id for the sitting, which
    comes back in calls to your wallet. The URL holds the token, so give it to this player alone.
    """
    with showing_player(call, call.body["player"]):
        token = call.casino.sessions.open(call.caller.actor, **call.body)
    origin = call.casino.settings.public_url or request.host_url.rstrip("/")
    return {"url": f"{origin}/#token={token['token']}", **token}
