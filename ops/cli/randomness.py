"""`randomness`: test the shuffle, and the hands that were really dealt."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import click
from msgspec import convert

from ops.cli._options import EXPORT, json_option, print_json, was_given
from ops.cli._settings import with_settings
from ops.cli._store import opened
from ops.errors import CouldNotRun
from ops.local.folder import DataFolder
from ops.terminal.progress_bar import progress_bar
from ops.terminal.randomness_text import print_randomness
from schemas.table_file import TermsSchema
from service.domain.game.shuffle import shuffle
from service.domain.game.tower import Rules, Terms
from service.domain.odds.randomness import CardCounts, Sample, judge
from service.domain.odds.samples import (
    TOWERS_AT_ONCE,
    biased_shuffle,
    revealed_hands,
    sample_hands,
    tally_shuffles,
)
from service.integrity.export_files import events_file, read_lines, shards_in
from service.settings import Settings
from service.validation import validated


@click.command()
@with_settings
@click.option("--export", type=EXPORT, help="Take the hands from this export, not from the store.")
@click.option("--decks", type=click.IntRange(10_000, 10**9), default=1_000_000, help="To shuffle.")
@click.option("--copies", default=10, help="Of each rank, in those decks.")
@click.option("--heroes", default=4, help="In those decks.")
@click.option("--seed", default=0, help="Picks their server seeds.")
@click.option("--biased", is_flag=True, help="Test a slightly biased shuffle, to see it fail.")
@json_option
def randomness(
    settings: Settings,
    export: Path | None,
    decks: int,
    seed: int,
    biased: bool,
    as_json: bool,
    **deck: int,
) -> None:
    """Test rank by position, serial correlation and runs, at 99% confidence overall.

    Fair cards fail one report in a hundred. A defect fails every time, on any --seed.
    """
    terms = convert(validated(TermsSchema(), {"rules": Rules.CLASSIC, **deck}), Terms)
    dealt = _hands_in_export(export) if export else _hands_in_store(settings)
    report = judge([_shuffled(terms, decks, seed, biased), *dealt])
    if as_json:
        print_json(report)
    else:
        print_randomness(report)
    if not dealt:
        click.echo("No hands were tested: there are none in a --data-dir or --export.", err=True)
    raise SystemExit(0 if report.passed else 1)


def _shuffled(terms: Terms, decks: int, seed: int, biased: bool) -> Sample:
    nonces = range(1, decks + 1)
    batches = [nonces[start : start + TOWERS_AT_ONCE] for start in range(0, decks, TOWERS_AT_ONCE)]
    work = partial(tally_shuffles, terms, seed, deal=biased_shuffle if biased else shuffle)
    with ProcessPoolExecutor() as processes:
        seen = sum(
            progress_bar(processes.map(work, batches), "Shuffling", len(batches)), CardCounts()
        )
    return Sample("biased_shuffle" if biased else "shuffle", terms.copies, terms.heroes, seen)


def _hands_in_store(settings: Settings) -> list[Sample]:
    """The store's settled hands, or none if there is no store. One that was named must open."""
    named = settings.redis_url or was_given("data_dir")
    if not (named or DataFolder(settings.data_dir).credentials_file.exists()):
        return []
    with opened(settings) as casino:
        log = casino.log
        return _hands(
            range(log.shards), lambda n: (raw for page in log.pages(n) for _, raw in page)
        )


def _hands_in_export(folder: Path) -> list[Sample]:
    if not (shards := sorted(shards_in(folder))):
        raise CouldNotRun(f"{folder} is no export: it has no shard-NNNN.jsonl.")
    return _hands(shards, lambda n: read_lines(folder / events_file(n)))


def _hands(shards: Sequence[int], lines_of: Callable[[int], Iterable[bytes]]) -> list[Sample]:
    lines = chain.from_iterable(map(lines_of, progress_bar(shards, "Reading hands", len(shards))))
    return sample_hands(revealed_hands(lines))
