"""The lobby: sign a player in, ask the game for a URL, and show that in a frame."""

import json
import secrets
from collections.abc import Callable
from typing import Any

import urllib3
from flask import Blueprint, abort, redirect, render_template, request
from werkzeug import Response

from ops.example.accounts import Accounts
from ops.example.wallet import CURRENCY, DECIMALS

MAX_NAME = 100


def lobby_routes(accounts: Accounts, game_url: str, operator_key: Callable[[], str]) -> Blueprint:
    routes = Blueprint("lobby", __name__)

    def ask_game(method: str, path: str, body: object = None) -> Any:
        """The operator's key stays on the operator's server. The browser gets only the URL."""
        try:
            headers = {"Authorization": f"Bearer {operator_key()}"}
            answer = urllib3.request(
                method, game_url + path, headers=headers, json=body, timeout=10
            )
            if answer.status >= 300:
                abort(502, f"The game refused: {answer.json()['detail']}")
            return answer.json()
        except (urllib3.exceptions.HTTPError, OSError, json.JSONDecodeError):
            abort(502, f"The game at {game_url} does not answer. Is it up?")

    @routes.get("/")
    def show_lobby() -> str:
        return render_template("lobby.html", tables=ask_game("GET", "/v1/tables")["items"])

    @routes.post("/play")
    def launch() -> str:
        player = accounts.sign_in(_name())
        session = {
            "player": player["id"],
            "wallet": "seamless",
            "session": secrets.token_hex(8),
            "table": request.form["table"],
            "lobby_url": request.host_url,
            "reality_check_minutes": 30,
        }
        url = ask_game("POST", "/v1/sessions", session)["url"]
        money = {"currency": CURRENCY, "decimals": DECIMALS}
        return render_template("play.html", player=player, url=url, **money)

    @routes.post("/players")
    def find_player() -> dict[str, object]:
        return accounts.sign_in(_name())

    @routes.post("/erase")
    def erase_player() -> Response:
        accounts.erase(_name())
        return redirect("/", 303)

    return routes


def _name() -> str:
    if not 0 < len(name := request.form["name"].strip()) <= MAX_NAME:
        abort(400, f"A name has 1 to {MAX_NAME} characters.")
    return name
