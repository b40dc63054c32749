"""The tests of randomness as a person reads them."""

import click

from service.domain.odds.randomness import RandomnessReport, Verdict


def print_randomness(report: RandomnessReport) -> None:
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
