"""`doctor`: whether this Redis and these settings are safe for money."""

import click

from ops.admin.checkup import checkup
from ops.admin.preflight import unwaived_dangers
from ops.cli._options import (
    json_option,
    keep_option,
    print_json,
    queue_option,
    unsafe_option,
    with_casino,
)
from service.adapters.redis.safety import Concern, Severity
from service.app.casino import Casino


@click.command()
@with_casino
@keep_option
@queue_option
@unsafe_option
@json_option
def doctor(casino: Casino, as_json: bool) -> None:
    """Check that Redis cannot lose or evict events, and that the store is fit to serve.

    A danger makes the exit status 1, and stops `serve` and `work` from starting. A warning does
    neither. Give it the options that they get.
    """
    concerns = checkup(casino)
    dangers = [concern for concern in concerns if concern.severity is Severity.DANGER]
    if as_json:
        print_json({"safe": not dangers, "concerns": concerns})
    else:
        _print(concerns, len(dangers))
    if unwaived_dangers(concerns, casino.settings):
        raise SystemExit(1)


def _print(concerns: list[Concern], dangers: int) -> None:
    for concern in concerns:
        colour = "red" if concern.severity is Severity.DANGER else "yellow"
        severity = click.style(f"{concern.severity:8}", fg=colour)
        click.echo(f"{severity} {concern.check}: {concern.detail}")
    verdict = "Not safe" if dangers else "No danger found"
    click.echo(f"{verdict}. Dangers: {dangers}. Warnings: {len(concerns) - dangers}.")
