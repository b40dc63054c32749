"""`replay`: draw a tower from its seeds, offline."""

from typing import Any

import click
from rich.console import Console

from ops.cli._options import json_option, print_json
from ops.errors import CouldNotRun
from ops.terminal.tower import draw_tower
from schemas.limits import RULE_SETS
from schemas.replay import ReplayRequest
from service.domain.game.replay import replay_request
from service.domain.game.tower import Terms
from service.store.files.table_file import standard_tables
from service.validation import validated


@click.command()
@click.option("--server-seed", required=True)
@click.option("--client-seed", required=True)
@click.option("--nonce", type=int, required=True, help="The hand's number.")
@click.option("--table", help="A shipped table. For any other, give its rules and deck.")
@click.option("--rules", type=click.Choice(RULE_SETS))
@click.option("--copies", type=int)
@click.option("--heroes", type=int, help="4 unless given.")
@click.option("--par", type=int, help="15 unless given.")
@click.option(
    "--stake", type=int, help="In minor units. The par unless given, so that payouts equal points."
)
@json_option
def replay(as_json: bool, **given: Any) -> None:
    """Draw the whole tower that a hand's seeds give. Needs no server."""
    asked = {name: value for name, value in given.items() if value is not None}
    tower = replay_request(validated(ReplayRequest(), asked), _shipped_terms)
    if as_json:
        print_json(tower)
    else:
        click.echo(f"Commitment {tower.commitment}")
        Console().print(draw_tower(tower.gate, tower.rows))
        if "stake" in asked:  # no store is at hand to name the currency
            click.echo("Payouts are in minor units, as the stake is: cents, in a store in euros.")


def _shipped_terms(table_id: str) -> Terms:
    terms = {table.id: table.terms for table in standard_tables()}
    if table_id not in terms:
        raise CouldNotRun(
            f"The shipped tables are {', '.join(terms)}. For another, give --rules and --copies."
        )
    return terms[table_id]
