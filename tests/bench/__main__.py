"""`make bench`: print each figure with its target. Exit status 1 if one is missed."""

import tempfile
from pathlib import Path

import click

from tests.bench import (
    back_office,
    brands,
    growth,
    hung_wallet,
    owed_credits,
    replaying,
    serving,
    slow_wallet,
    statements,
    storage,
    upkeep,
    verifying,
)

BENCHMARKS = {
    "serving": lambda folder, _: serving.measure(folder),
    "whole-hands": lambda folder, _: serving.measure_whole_hands(folder),
    "replaying": lambda folder, _: replaying.measure(folder),
    "storage": lambda folder, _: storage.measure(folder),
    "verifying": verifying.measure,
    "upkeep": upkeep.measure,
    "growth": growth.measure,
    "statements": lambda folder, _: statements.measure(folder),
    "back-office": lambda folder, _: back_office.measure(folder),
    "brands": lambda folder, _: brands.measure(folder),
    "slow-wallet": lambda folder, _: slow_wallet.measure(folder),
    "hung-wallet": lambda folder, _: hung_wallet.measure(folder),
    "owed-credits": lambda folder, _: owed_credits.measure(folder),
}


@click.command(context_settings={"show_default": True})
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option(
    "--events",
    type=click.IntRange(20_000),
    default=100_000,
    help="The size of the log in verifying, upkeep and growth. Raise it for a longer run.",
)
def main(names: tuple[str, ...], events: int) -> None:
    """Run the named benchmarks, or all. TMPDIR should be on a real disk, since fsync counts."""
    missed = False
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            for figure in BENCHMARKS[name](Path(folder), events):
                click.echo(figure)
                missed |= not figure.met
    click.get_current_context().exit(int(missed))


main()
