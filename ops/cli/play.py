"""`play`: a terminal client that trusts the server with nothing that it can check."""

from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import click
import msgspec
from platformdirs import user_data_path

from ops.cli._options import url_option
from ops.cli._target import read_target, target_options
from ops.client.api import Client, Json, Refused
from ops.client.seat import Seat
from ops.errors import CouldNotRun
from ops.terminal.game import TerminalGame
from service.store.files.durable import write_durably


@click.command()
@url_option
@click.option("--token", help="A player token. In a demo, leave it out to play as a guest.")
@click.option("--table", help="The table to sit at.")
@target_options
@click.option(
    "--receipts",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file that keeps your receipts, if not the one in your user data folder.",
)
def play(
    url: str,
    token: str | None,
    table: str | None,
    cash_out_at: int | None,
    cash_out_payout: str | None,
    receipts: Path | None,
) -> None:
    """Play in the terminal. Each hand is checked against its seed, and each receipt is kept."""
    with closing(Client(url, patience=2)) as visitor:
        house = visitor.get("/v1/house")
        home = user_data_path("fortunes-tower") / f"store-{quote(house['store'], safe='')}"
        token = token or _guest_token(visitor, house, home / "guest.token")
    receipts = receipts or home / "receipts.jsonl"
    receipts.parent.mkdir(parents=True, exist_ok=True)
    with closing(Client(url, token)) as client, receipts.open("ab", buffering=0) as kept:
        me = _token_holder(client)
        seat = Seat(client, me["name"], lambda r: kept.write(msgspec.json.encode(r) + b"\n"))
        seat.target = read_target(cash_out_at, cash_out_payout, seat.money)
        if seat.target and not me["rules"]["auto_cash_out"]:
            raise CouldNotRun("This brand has no automatic cash-out. Leave that option out.")
        game = TerminalGame(seat, _tables(client, seat.player, table), house["demo"])
        try:
            game.play(table)
        except click.Abort:
            click.echo("\nYour seat, and any open hand, will wait for you.")
    click.echo(f"Your receipts are in {receipts}")
    raise SystemExit(0 if game.fair else 1)


def _tables(client: Client, player: Json, wanted: str | None) -> dict[str, Json]:
    offered = client.items("/v1/tables", brand=player["brand"], currency=player["currency"])
    tables = {table["id"]: table for table in offered}
    if wanted and wanted not in tables:
        raise CouldNotRun(f"There is no table {wanted!r}. The tables are: {', '.join(tables)}.")
    return tables


def _token_holder(client: Client) -> Json:
    caller = client.get("/v1/me")
    if caller["role"] != "player":
        raise CouldNotRun("This is a staff key. Get a --token from POST /v1/players/{id}/tokens.")
    return caller


def _guest_token(visitor: Client, house: Json, saved: Path) -> str:
    """A fresh token for the guest of last time, or else for a new one."""
    if not house["demo"]:
        raise CouldNotRun("This store is not a demo. Give the --token that its operator issued.")
    try:
        guest = visitor.post("/v1/guests", token=saved.read_text())
    except (FileNotFoundError, Refused):
        guest = visitor.post("/v1/guests")
    token: str = guest["token"]
    write_durably(saved, token.encode())
    return token
