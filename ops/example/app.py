"""The lobby and its wallet as one Flask application: `flask --app ops.example.app run`."""

import json
import os
from pathlib import Path

from flask import Flask

from ops.example.accounts import Accounts
from ops.example.lobby import lobby_routes
from ops.example.wallet import wallet_routes


def create_app(
    game_url: str = "http://127.0.0.1:8000", data_dir: str = "example-data", secret: str = ""
) -> Flask:
    """`data_dir` is the game's, which has the operator's key. The wallet's books go there too."""
    folder = Path(data_dir)

    def operator_key() -> str:
        return str(json.loads((folder / "credentials.json").read_bytes())["operator"])

    app, accounts = Flask(__name__), Accounts(folder / "example-wallet.db")
    app.config["MAX_CONTENT_LENGTH"] = 16 * 1024
    # During a rotation the game signs with two secrets, and either is enough to check with.
    secret = secret or os.environ["FORTUNES_TOWER_WALLET_SECRET"].split()[0]
    app.register_blueprint(wallet_routes(accounts, secret))
    app.register_blueprint(lobby_routes(accounts, game_url, operator_key))
    return app
