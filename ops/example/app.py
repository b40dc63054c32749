"""The lobby and its wallet as one Flask application: `flask --app ops.example.app run`."""

import json
import os
from ipaddress import ip_address
from pathlib import Path

from flask import Flask, abort, request

from ops.example.accounts import Accounts
from ops.example.lobby import lobby_routes
from ops.example.wallet import Wallet, wallet_routes


def create_app(
    game_url: str = "http://127.0.0.1:8000",
    data_dir: str = "example-data",
    secret: str = "",
    wallet: type[Wallet] = Wallet,
) -> Flask:
    """The lobby and its wallet. `data_dir` is the game's: it has the key, and takes the books."""
    folder = Path(data_dir)

    def operator_key() -> str:
        return str(json.loads((folder / "credentials.json").read_bytes())["operator"])

    app, accounts = Flask(__name__), Accounts(folder / "example-wallet.db")
    app.config["MAX_CONTENT_LENGTH"] = 16 * 1024

    @app.before_request
    def refuse_other_machines() -> None:
        if not ip_address(request.remote_addr or "0.0.0.0").is_loopback:
            abort(403, "The example has no passwords and gives money away, so it is only local.")

    # During a rotation the game signs with two secrets, and either is enough to check with.
    secret = secret or os.environ["FORTUNES_TOWER_WALLET_SECRET"].split()[0]
    app.register_blueprint(wallet_routes(accounts, secret, wallet))
    app.register_blueprint(lobby_routes(accounts, game_url, operator_key))
    return app
