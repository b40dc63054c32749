"""`make bench`: print each figure with its target. Exit status 1 if one is missed."""

import tempfile
from pathlib import Path

import click

from tests.bench import (
    back_office,
    growth,
    hung_wallet,
    owed_credits,
    replaying,
    serving,
    slow_wallet,
    storage,
    verifying,
)

BENCHMARKS = {
    "serving": serving.measure,
    "whole-hands": serving.measure_whole_hands,
    "replaying": replaying.measure,
    "storage": storage.measure,
    "verifying": verifying.measure,
    "growth": growth.measure,
    "back-office": back_office.measure,
    "slow-wallet": slow_wallet.measure,
    "hung-wallet": hung_wallet.measure,
    "owed-credits": owed_credits.measure,
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
def main(names: tuple[str, ...]) -> None:
    """Run the named benchmarks, or all. TMPDIR should be on a real disk, since fsync counts."""
    missed = False
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            for figure in BENCHMARKS[name](Path(folder)):
                click.echo(figure)
                missed |= not figure.met
    click.get_current_context().exit(int(missed))


main()
