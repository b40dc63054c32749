"""`odds`: the par sheet of any rules, deck and par."""

from importlib.util import find_spec
from typing import Any

import click
from msgspec import convert

from ops.cli._options import json_option, print_json
from ops.errors import CouldNotRun
from ops.terminal.progress_bar import progress_bar
from schemas.limits import RULE_SETS
from schemas.table_file import TermsSchema
from service.domain.game.tower import Terms
from service.validation import validated


@click.command()
@click.option("--rules", type=click.Choice(RULE_SETS), required=True)
@click.option("--copies", type=int, required=True, help="Cards of each rank, 1 to 7.")
@click.option("--heroes", default=4)
@click.option("--par", default=15, help="The points that return the stake.")
@click.option("--seed", type=click.IntRange(0, 2**63), default=0, help="Picks the sample.")
@click.option(
    "--effort",
    type=click.IntRange(1, 10_000),
    default=100,
    help="The sample, in percent. Four times as much takes four times as long, for half the error.",
)
@json_option
def odds(seed: int, effort: int, as_json: bool, **given: Any) -> None:
    """Bracket the return to a player who counts cards and stops at the best moment.

    Takes about half a minute, and needs no server.
    """
    terms = convert(validated(TermsSchema(), given), Terms)
    if not (find_spec("numba") and find_spec("numpy")):
        raise CouldNotRun(
            "The par sheet needs the extra `odds`. In the project's folder, run:"
            " .venv/bin/pip install -c constraints.txt -e '.[odds]'"
            " (elsewhere, install the package again as 'fortunes-tower[odds]')."
        )
    from ops.terminal.par_sheet import print_sheet
    from service.domain.odds.par.sheet import par_sheet

    sheet = par_sheet(terms, seed, effort, progress_bar)
    if as_json:
        print_json(sheet)
    else:
        print_sheet(sheet)
