"""`doctor`: whether these stores and settings are safe for money."""

import click

from ops.admin.checkup import checkup
from ops.admin.preflight import unwaived_dangers
from ops.cli._options import json_option, print_result
from ops.cli._settings import queue_option, shared_option, unsafe_option, with_settings
from ops.cli._store import opened
from service.settings import Settings
from service.store.redis.safety import SafetyIssue, Severity


@click.command()
@with_settings
@shared_option("keep-events")
@queue_option
@unsafe_option
@json_option
def doctor(settings: Settings, as_json: bool) -> None:
    """Check that Redis and the database keep every event, and that the store is fit to serve.

    A danger makes the exit status 1, and stops `serve` and `work` from starting. A warning does
    neither. Give it the options that they get.
    """
    with opened(settings, any_version=True) as casino:
        issues = checkup(casino)
    dangers = sum(issue.severity is Severity.DANGER for issue in issues)
    verdict = "Not safe" if dangers else "No danger found"
    summary = f"{verdict}. Dangers: {dangers}. Warnings: {len(issues) - dangers}."
    text = "\n".join([*map(_line, issues), summary])
    print_result(as_json, text, safe=not dangers, concerns=issues)
    if unwaived_dangers(issues, settings):
        raise SystemExit(1)


def _line(issue: SafetyIssue) -> str:
    colour = "red" if issue.severity is Severity.DANGER else "yellow"
    return f"{click.style(f'{issue.severity:8}', fg=colour)} {issue.check}: {issue.detail}"
