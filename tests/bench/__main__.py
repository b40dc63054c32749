"""`make bench`: print each figure with its target.

Exit status: 0 every target was met, 1 one was missed, 2 a benchmark crashed.
"""

import os
import shutil
import tempfile
import time
import traceback
from collections import Counter
from importlib import import_module
from pathlib import Path

import click

from service.wallet.signing import SECRET_VARIABLE, new_secret
from tests.bench.bench import Bench

# Each is a module of this package, with a function `measure`.
BENCHMARKS = (
    *("upkeep", "verifying", "statements", "growth", "phone", "serving", "replaying", "storage"),
    *("brands", "slow-wallet", "hung-wallet", "owed-credits", "back-office", "speed-tricks"),
)


@click.command(context_settings={"show_default": True})
@click.argument("names", nargs=-1, type=click.Choice(BENCHMARKS))
@click.option(
    "--events",
    type=click.IntRange(50_000),
    default=100_000,
    help="The size of the log in upkeep, verifying and growth. Raise it for a longer run.",
)
@click.option("--quick", is_flag=True, help="Only show that it runs. The figures mean little.")
def main(names: tuple[str, ...], events: int, quick: bool) -> None:
    """Run the named benchmarks, or all. TMPDIR should be on a real disk, since fsync counts."""
    os.environ.update({SECRET_VARIABLE + brand: new_secret() for brand in ("", "_UK", "_MT")})
    tally: Counter[str] = Counter()
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        bench = Bench(Path(folder), events, quick)
        for name in names or BENCHMARKS:
            _run(name, bench, tally)
    counts = ", ".join(f"{tally[outcome]} {outcome}" for outcome in ("met", "missed", "crashed"))
    click.echo(f"{counts}, in {time.monotonic() - started:.0f} s.")
    raise SystemExit(2 if tally["crashed"] else int(tally["missed"] > 0))


def _run(name: str, bench: Bench, tally: Counter[str]) -> None:
    click.echo(name)
    started = time.monotonic()
    bench.folder.mkdir()
    try:
        for figure in import_module(f"tests.bench.{name.replace('-', '_')}").measure(bench):
            click.echo(figure)
            tally["met" if figure.met else "missed"] += 1
    except Exception:  # noqa: BLE001 - the other benchmarks must still run
        click.echo(f"CRASHED {traceback.format_exc()}")
        tally["crashed"] += 1
    shutil.rmtree(bench.folder)
    click.echo(f"{name} took {time.monotonic() - started:.0f} s.\n")


if __name__ == "__main__":
    main()
