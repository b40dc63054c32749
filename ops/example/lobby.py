"""The lobby: sign a player in, ask the game for a URL, and show that in a frame."""

import json
import secrets
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

import urllib3
from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug import Response

from ops.example.accounts import CURRENCIES, DECIMALS, Accounts

MAX_NAME = 100
FREE_ROUNDS = 5


def lobby_routes(accounts: Accounts, game_url: str, operator_key: Callable[[], str]) -> Blueprint:
    routes = Blueprint("lobby", __name__)

    def ask_game(method: str, path: str, body: object = None) -> Any:
        """Call the game's API with the operator's key, which never reaches the browser."""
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

    def open_tables(brand: str) -> list[Any]:
        tables = ask_game("GET", f"/v1/tables?brand={brand}&currency={CURRENCIES[brand]}")["items"]
        return [table for table in tables if not table["paused"]]

    @routes.get("/")
    def show_lobby() -> str:
        brand = _brand()
        shown = {"brands": CURRENCIES, "brand": brand, "free_rounds": FREE_ROUNDS}
        return render_template("lobby.html", tables=open_tables(brand), **shown)

    @routes.post("/free-rounds")
    def grant_free_rounds() -> Response:
        """Grant today's free rounds. The reference names the day, so a repeat grants nothing."""
        brand, today = _brand(), datetime.now(UTC).date()
        player, table = accounts.sign_in(_name(), brand), open_tables(brand)[0]
        grant = {
            "reference": f"daily-{today}",
            "table": table["id"],
            "stake": table["min_stake"],
            "count": FREE_ROUNDS,
            "expires_at": f"{today + timedelta(days=2)}T00:00:00Z",
            "currency": CURRENCIES[brand],  # opens the account, if it is new
        }
        ask_game("POST", f"/v1/players/{player['id']}/free-rounds", grant)
        return redirect("/play", 307)

    @routes.post("/play")
    def start_session() -> Response:
        """Redirect to a page whose address has the session, so that a reload keeps it."""
        brand, table = _brand(), request.form["table"]
        player, session = accounts.sign_in(_name(), brand)["id"], secrets.token_hex(8)
        page = url_for(".launch", brand=brand, player=player, table=table, session=session)
        return redirect(page, 303)

    @routes.get("/play")
    def launch() -> str | Response:
        """Frame the game. A real lobby knows the player by its cookie, never by the address."""
        if (name := accounts.name_of(request.args["player"])) is None:
            return redirect("/", 303)
        brand = _brand()
        player = accounts.sign_in(name, brand)
        session = {
            "player": player["id"],
            "brand": brand,
            "wallet": "seamless",
            "session": request.args["session"],
            "table": request.args["table"],
            "lobby_url": f"{request.host_url}?brand={brand}",
            "reality_check_minutes": 30,
        }
        url = ask_game("POST", "/v1/sessions", session)["url"]
        money = {"currency": CURRENCIES[brand], "decimals": DECIMALS}
        return render_template("play.html", player=player, url=url, **money)

    @routes.post("/players")
    def find_player() -> dict[str, object]:
        return accounts.sign_in(_name(), _brand())

    @routes.post("/erase")
    def erase_player() -> Response:
        accounts.erase(_name())
        return redirect("/", 303)

    return routes


def _brand() -> str:
    if (brand := request.values.get("brand", "main")) not in CURRENCIES:
        abort(404, f"The brands are {' and '.join(CURRENCIES)}.")
    return brand


def _name() -> str:
    if not 0 < len(name := request.form["name"].strip()) <= MAX_NAME:
        abort(400, f"A name has 1 to {MAX_NAME} characters.")
    return name
