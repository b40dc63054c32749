"""`bots`: simulated players."""

import secrets
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import cycle
from pathlib import Path

import click

from ops.cli._options import data_dir_option, json_option, print_json, url_option
from ops.cli._target import read_target, target_options
from ops.client.api import Client, Json
from ops.client.bots import run_bot
from ops.errors import CouldNotRun
from ops.local.folder import DataFolder
from service.domain.brands import MAIN
from service.domain.currencies import USUAL_DECIMALS
from service.domain.money import spelled


@click.command()
@url_option
@data_dir_option
@click.option("--key", help="An operator key, if not the data folder's.")
@click.option("--players", type=click.IntRange(1, 1000), default=5)
@click.option("--hands", type=click.IntRange(1), default=20, help="Hands for each player.")
@click.option("--table", help="One table for all, in place of each open table in turn.")
@click.option("--brand", help="Play seamlessly in this brand, whose wallet must fund the bots.")
@click.option("--currency", help="The currency to play in, if the --brand has several.")
@click.option(
    "--stop-at",
    type=click.IntRange(2, 8),
    default=4,
    help="The row to cash out at, in single moves.",
)
@target_options
@click.option(
    "--allow-made-up-money",
    is_flag=True,
    help="Play in a store that is no demo. The bots' deposits stay in its books for ever.",
)
@json_option
def bots(
    url: str,
    data_dir: Path,
    key: str | None,
    players: int,
    hands: int,
    table: str | None,
    brand: str | None,
    currency: str | None,
    stop_at: int,
    cash_out_at: int | None,
    cash_out_payout: str | None,
    allow_made_up_money: bool,
    as_json: bool,
) -> None:
    """Open accounts, deposit, and play real hands. Each bot checks its cards and its purse."""
    operator = key or DataFolder(data_dir).credentials()["operator"]
    with closing(Client(url)) as visitor:
        house = visitor.get("/v1/house")
        if not (house["demo"] or allow_made_up_money):
            raise CouldNotRun(
                "This store is no demo, and bots deposit money that nobody paid. If it is only for"
                " tests, add --allow-made-up-money."
            )
        currency = currency and spelled(currency, USUAL_DECIMALS)
        market = {"brand": brand or MAIN, "currency": currency if brand else house["currency"]}
        tables = _open_tables(visitor, table, market)
    account = market | {"wallet": "seamless" if brand else "purse"}
    name = f"{f'{brand}:' if brand else ''}bot-{secrets.token_hex(3)}"
    accounts = [account | {"player": f"{name}-{n}"} for n in range(players)]
    target_in = partial(read_target, cash_out_at, cash_out_payout)
    with ThreadPoolExecutor(players) as threads:
        playing = [
            threads.submit(run_bot, url, operator, each, at, hands, stop_at, target_in)
            for each, at in zip(accounts, cycle(tables))
        ]
    books = [bot.result() for bot in playing]
    totals = {"payouts": 0} | sum((bot.totals for bot in books), Counter())
    objections = [f"{bot.player}: {objection}" for bot in books for objection in bot.objections]
    if as_json:
        print_json(totals | {"players": [bot.player for bot in books], "objections": objections})
    else:
        money = books[0].money
        click.echo(
            f"{totals['hands']} hands: staked {money.words(totals['stakes'])},"
            f" paid {money.words(totals['payouts'])}."
        )
        click.echo(
            "\n".join(objections) or "Every hand matched its seeds, and every purse is right."
        )
    raise SystemExit(1 if objections else 0)


def _open_tables(client: Client, wanted: str | None, market: Json) -> list[Json]:
    tables = [table for table in client.items("/v1/tables", **market) if not table["paused"]]
    chosen = [table for table in tables if wanted in (None, table["id"])]
    if not chosen:
        raise CouldNotRun(f"The open tables are: {', '.join(t['id'] for t in tables) or 'none'}.")
    return chosen
