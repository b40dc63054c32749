"""`python -m ops.example`: the example lobby and wallet, with the game beside them."""

import logging
import os
import signal
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import click
from werkzeug.serving import make_server

from ops.client.api import is_up
from ops.example.accounts import CURRENCIES
from ops.example.app import create_app
from ops.local.processes import LOOPBACK, OWN_COMMAND, Process, check_free
from service.wallet.signing import SECRET_VARIABLE, new_secret

_PORT = click.IntRange(1, 65535)
_SECOND_BRAND = """
[[brands]]
id = "uk"
name = "Tower UK"
time_zone = "Europe/London"
frame_origins = {origins}
min_hand_seconds = 5
currencies.GBP.stakes = [10, 20, 50, 100]
"""


@click.command(context_settings={"show_default": True})
@click.option(
    "--data-dir", type=click.Path(file_okay=False, path_type=Path), default="example-data"
)
@click.option("--port", type=_PORT, default=8001, help="The lobby's and the wallet's port.")
@click.option("--game-port", type=_PORT, default=8000)
def example(data_dir: Path, port: int, game_port: int) -> None:
    """Run a small lobby, its wallet and the game on loopback, until Ctrl-C."""
    check_free(port)
    check_free(game_port)
    secret = os.getenv(SECRET_VARIABLE) or new_secret()
    # To a browser, localhost and 127.0.0.1 are two sites, as a real lobby and its game are.
    lobby_url, game_url = f"http://localhost:{port}", f"http://{LOOPBACK}:{game_port}"
    wallet_url = f"http://{LOOPBACK}:{port}/wallet"
    origins = [lobby_url, f"http://{LOOPBACK}:{port}"]
    if (data_dir / "credentials.json").exists():  # the store recorded the last start's --port
        _run(data_dir, "settings", "set", "wallet-url", wallet_url)
    options = {
        "--data-dir": data_dir,
        "--port": game_port,
        "--processes": 1,
        "--currency": CURRENCIES["main"],
        "--wallet-url": wallet_url,
        "--public-url": game_url,
    }
    argv = [*OWN_COMMAND, "up", *(f"{name}={value}" for name, value in options.items())]
    argv += [f"--frame-origin={each}" for each in origins]
    environment = os.environ | dict.fromkeys((SECRET_VARIABLE, f"{SECRET_VARIABLE}_UK"), secret)
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        app = create_app(game_url, str(data_dir), secret.split()[0])
        server = stack.enter_context(make_server(LOOPBACK, port, app, threaded=True))
        game = Process(argv, data_dir / "logs" / "game.log", environment)
        stack.callback(game.stop, 60)
        game.wait_until(lambda: is_up(game_url), 180)
        (data_dir / "brands.toml").write_text(_SECOND_BRAND.format(origins=origins))
        _run(data_dir, "brands", "apply", str(data_dir / "brands.toml"))
        _run(data_dir, "settings", "set", "wallet-url-uk", wallet_url)
        click.echo(f"The lobby is at {lobby_url}/ and the game at {game_url}/. Ctrl-C stops them.")
        server.serve_forever()


def _run(data_dir: Path, *arguments: str) -> None:
    """Run one of the game's commands. It prints only its errors."""
    argv = [*OWN_COMMAND, *arguments, f"--data-dir={data_dir}"]
    subprocess.run(argv, stdout=subprocess.DEVNULL, check=False)


if __name__ == "__main__":
    example()
