"""`wallet`: tools for an operator's own wallet."""

import os
from contextlib import closing

import click

from ops.cli._options import currency_options, json_option, print_json
from ops.errors import CouldNotRun
from ops.terminal.audit_text import printable
from schemas.origins import read_wallet_url
from service.domain.brands import MAIN
from service.domain.currencies import money_of
from service.domain.money import Money
from service.settings import name_for
from service.wallet.check.probe import Probe
from service.wallet.check.run import WalletReport, check_wallet
from service.wallet.client import WalletClient
from service.wallet.signing import SECRET_VARIABLE


@click.group()
def wallet() -> None:
    """Test an operator's seamless wallet."""


@wallet.command()
@click.argument("url", type=read_wallet_url)
@click.option("--player", required=True, help="A test player whom nothing else is using.")
@click.option("--session", help="A session of that player, if the wallet needs one.")
@click.option("--brand", default=MAIN, help="The brand whose wallet this is.")
@currency_options
@json_option
def check(
    url: str,
    player: str,
    session: str | None,
    brand: str,
    currency: str,
    decimals: int | None,
    as_json: bool,
) -> None:
    """Test the wallet at URL against the contract, and leave the balance as it was.

    It signs with the secret in FORTUNES_TOWER_WALLET_SECRET, or for --brand uk in
    FORTUNES_TOWER_WALLET_SECRET_UK. It needs no store.
    """
    variable = name_for(brand, SECRET_VARIABLE)
    secret, money = os.getenv(variable, ""), money_of(currency, decimals)
    if not secret:
        raise CouldNotRun(f"Put the secret that the wallet checks in {variable}.")
    with closing(WalletClient(url, secret, brand=brand)) as client:
        verdict = check_wallet(Probe(client, secret, player, session, money))
    if as_json:
        print_json(verdict)
    else:
        show_verdict(verdict, money)
    raise SystemExit(0 if verdict.ok else 1)


def show_verdict(verdict: WalletReport, money: Money) -> None:
    for result in verdict.checks:
        mark = (
            click.style("WRONG", fg="red") if result.problem else click.style("ok   ", fg="green")
        )
        click.echo(f"{mark}  {result.rule}")
        if result.problem:
            click.echo(f"       {printable(result.problem)}")
    before, after = money.words(verdict.balance_before), verdict.balance_after
    if after == verdict.balance_before:
        click.echo(f"The balance is {before}, as it was.")
    else:
        now = "the wallet no longer gives it" if after is None else f"is now {money.words(after)}"
        click.secho(f"The balance was {before}, and {now}. Put it right by hand.", fg="red")
    click.echo(
        "Not checked: that a credit or rollback succeeds for a barred player or an ended session."
    )
