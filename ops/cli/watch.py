"""`watch`: follow a live log from the auditor's own machine."""

from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from time import sleep

import click

from ops.audit.served_log import ServedLog
from ops.audit.watch.watcher import Trust, watching
from ops.cli._audit import clock_allowance_option, policy_option
from ops.client.api import Client
from ops.terminal.watch_text import report_polls
from service.log.notes import VerifierKey
from service.log.policy import Policy


@click.command()
@click.argument("url")
@click.option("--key", required=True, help="An auditor's key.")
@click.option("--log-key", required=True, help="The store's public log key, as name+id+key.")
@click.option(
    "--mirror",
    type=click.Path(file_okay=False, path_type=Path),
    default="mirror",
    help="The folder for the copy of the log. An export serves as a start.",
)
@policy_option
@clock_allowance_option
@click.option(
    "--interval", type=click.FloatRange(0.1, 86400), default=10, help="Seconds between polls."
)
@click.option("--once", is_flag=True, help="Run one poll, and exit with 1 if any has had a fault.")
@click.option(
    "--strict",
    is_flag=True,
    help="Exit with 1 on a concern too, or on an event that is unsigned after 10 minutes.",
)
@click.option("--json", "as_json", is_flag=True, help="Print each poll as a line of JSON.")
def watch(
    url: str,
    key: str,
    log_key: str,
    mirror: Path,
    policy: Policy | None,
    clock_allowance: int,
    interval: float,
    once: bool,
    strict: bool,
    as_json: bool,
) -> None:
    """Mirror the log served at URL, and check each new checkpoint and event.

    It exits with 1 at a new fault. If the log forks or shrinks, it first saves the evidence.
    """
    trust = Trust(VerifierKey.parse(log_key), policy, clock_allowance)
    with (
        closing(Client(url, key)) as client,
        watching(mirror, ServedLog(client), trust) as watcher,
        suppress(KeyboardInterrupt),
    ):
        report_polls(watcher, None if once else partial(sleep, interval), strict, as_json)
