"""`doctor`: whether these stores and settings are safe for money."""

import click

from ops.admin.checkup import checkup
from ops.admin.preflight import unwaived_dangers
from ops.cli._options import json_option, print_json
from ops.cli._settings import keep_option, queue_option, unsafe_option
from ops.cli._store import with_casino
from service.casino import Casino
from service.store.redis.safety import SafetyIssue, Severity


@click.command()
@with_casino
@keep_option
@queue_option
@unsafe_option
@json_option
def doctor(casino: Casino, as_json: bool) -> None:
    """Check that Redis and the database keep every event, and that the store is fit to serve.

    A danger makes the exit status 1, and stops `serve` and `work` from starting. A warning does
    neither. Give it the options that they get.
    """
    issues = checkup(casino)
    dangers = [issue for issue in issues if issue.severity is Severity.DANGER]
    if as_json:
        print_json({"safe": not dangers, "concerns": issues})
    else:
        _print(issues, len(dangers))
    if unwaived_dangers(issues, casino.settings):
        raise SystemExit(1)


def _print(issues: list[SafetyIssue], dangers: int) -> None:
    for issue in issues:
        colour = "red" if issue.severity is Severity.DANGER else "yellow"
        severity = click.style(f"{issue.severity:8}", fg=colour)
        click.echo(f"{severity} {issue.check}: {issue.detail}")
    verdict = "Not safe" if dangers else "No danger found"
    click.echo(f"{verdict}. Dangers: {dangers}. Warnings: {len(issues) - dangers}.")
