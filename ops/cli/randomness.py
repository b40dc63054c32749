"""`randomness`: test the shuffle, and the hands that were really dealt."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click
from click.core import ParameterSource
from msgspec import convert

from ops.cli._options import EXPORT, json_option, print_json
from ops.cli._settings import with_settings
from ops.cli._store import opened
from ops.errors import CouldNotRun
from ops.local.folder import DataFolder
from ops.terminal.progress_bar import progress_bar
from schemas.table_file import TermsSchema
from service.domain.game.shuffle import shuffle
from service.domain.game.tower import Rules, Terms
from service.domain.odds.dealt import readable, settled_hands
from service.domain.odds.randomness import CardCounts, RandomnessReport, Sample, Verdict, judge
from service.domain.odds.samples import TOWERS_AT_ONCE, biased_shuffle, sample_hands, tally_shuffles
from service.settings import Settings
from service.store.log import Log
from service.validation import validated


@click.command()
@with_settings
@click.option(
    "--export",
    type=EXPORT,
    help="Take the hands from this export, not from the store.",
)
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

    Fair cards fail one report in a hundred. A fault fails every time, on any --seed.
    """
    terms = convert(validated(TermsSchema(), {"rules": Rules.CLASSIC, **deck}), Terms)
    dealt = _hands(_exported(export)) if export else _hands_in_store(settings)
    report = judge([_shuffled(terms, decks, seed, biased), *dealt])
    if as_json:
        print_json(report)
    else:
        _print_report(report)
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


def _hands(lines: Iterable[bytes]) -> list[Sample]:
    return sample_hands(settled_hands(readable(lines), {}))


def _hands_in_store(settings: Settings) -> list[Sample]:
    """Without a store the shuffle can still be tested, but a store that was named must open."""
    source = click.get_current_context().get_parameter_source("data_dir")
    named = settings.redis_url or source is not ParameterSource.DEFAULT
    if not (named or DataFolder(settings.data_dir).credentials_file.exists()):
        return []
    with opened(settings) as casino:
        return _hands(_stored(casino.log))


def _stored(log: Log) -> Iterator[bytes]:
    for shard, size in progress_bar(enumerate(log.sizes()), "Reading hands", log.shards):
        after = 0
        while after < size and (lines := log.scan(shard, after)):
            after = lines[-1][0]
            yield from (raw for _, raw in lines)


def _exported(folder: Path) -> Iterator[bytes]:
    files = sorted(folder.glob("shard-*.jsonl"))
    if not files:
        raise CouldNotRun(f"{folder} is no export: it has no shard-NNNN.jsonl.")
    for file in progress_bar(files, "Reading hands", len(files)):
        with file.open("rb") as lines:
            yield from lines


def _print_report(report: RandomnessReport) -> None:
    for verdict in report.samples:
        _print_verdict(verdict)
    outcome = "Passed" if report.passed else "FAILED"
    confidence = f"{report.confidence:.0%} confidence overall"
    click.echo(f"{outcome}, at {confidence}: a check fails below p = {report.threshold:.2g}.")


def _print_verdict(verdict: Verdict) -> None:
    source, deck = _words(verdict.source), f"{verdict.copies} copies and {verdict.heroes} Heroes"
    click.secho(f"{source.capitalize()}: {verdict.towers:,} towers from {deck}", bold=True)
    if not verdict.checks:
        click.echo(f"  not tested: that takes {verdict.fewest_towers:,} towers")
    for check in verdict.checks:
        mark = "ok" if check.passed else click.style("FAILED", fg="red")
        click.echo(f"  {_words(check.name):28}p = {check.p_value:<10.2g}{mark}")
    click.echo()


def _words(name: str) -> str:
    return name.replace("_", " ")
