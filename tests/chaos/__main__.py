"""`python -m tests.chaos`. Exit status: 0 nothing was wrong, 1 something was, 2 could not run."""

import shutil
import signal
import tempfile
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from ops.cli._options import json_option, print_json
from tests.chaos.databases import DATABASES
from tests.chaos.layouts import SERVERS
from tests.chaos.plan import Plan
from tests.chaos.run import Onlooker, RunReport, run
from tests.chaos.safeguards import SAFEGUARDS

_USUAL = Plan()
_SECONDS = click.FloatRange(0.01, 600)


@click.command(context_settings={"show_default": True})
@click.option("--seed", default=_USUAL.seed)
@click.option("--commands", type=click.IntRange(0), default=_USUAL.commands, help="At least.")
@click.option("--faults", type=click.IntRange(0, 10_000), default=_USUAL.faults)
@click.option(
    "--layout", type=click.Choice(list(SERVERS)), help="[default: local, the Redis of `up`]"
)
@click.option("--database", type=click.Choice(list(DATABASES)), default=_USUAL.database)
@click.option("--keep-events", type=click.IntRange(100), default=_USUAL.keep_events)
@click.option("--tls", is_flag=True, help="Speak TLS to Redis, in any layout but local.")
@click.option("--only", multiple=True, help="A kind of fault to keep to. Repeatable.")
@click.option("--without", type=click.Choice(list(SAFEGUARDS)), help="A safeguard to switch off.")
@click.option("--clients", type=click.IntRange(4, 256), default=_USUAL.clients)
@click.option("--hold", type=_SECONDS, default=_USUAL.hold, help="Scales how long faults last.")
@click.option("--patience", type=_SECONDS, default=_USUAL.patience, help="Seconds for an answer.")
@click.option("--restore/--no-restore", default=True, help="End with a restore that loses play.")
@json_option
def main(layout: str | None, as_json: bool, **given: Any) -> None:
    """Play through faults on loopback, then check the clients' records against the log.

    Ctrl-C ends play early and checks what there is. A second one gives up.
    """
    plan = _planned(Plan(**given), layout)
    folder = Path(tempfile.mkdtemp(prefix="chaos-"))
    click.echo(f"Data and logs are in {folder}, and stay there unless the run passes.", err=True)
    report = run(plan, folder, _at_the_terminal())
    (print_json if as_json else _print)(report)
    if report.violations:
        raise SystemExit(1)
    shutil.rmtree(folder)


def _at_the_terminal() -> Onlooker:
    onlooker = Onlooker(lambda line: click.echo(line, err=True))

    def interrupted(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        onlooker.enough.set()

    signal.signal(signal.SIGINT, interrupted)
    return onlooker


def _planned(plan: Plan, layout: str | None) -> Plan:
    if plan.without:
        safeguard = SAFEGUARDS[plan.without]
        plan = replace(plan, layout=safeguard.layout, only=plan.only or safeguard.faults)
    plan = replace(plan, layout=layout or plan.layout)
    if plan.layout == "local" and (plan.tls or plan.without):
        raise click.UsageError("--tls and --without need another --layout than local.")
    return plan


def _print(report: RunReport) -> None:
    click.echo(
        f"{report.stored_commands:,} commands, {report.hands:,} hands and {report.events:,} events"
        f" through {sum(report.faults.values())} faults, in {report.seconds:.0f} s.\n"
        f"{report.trimmed:,} events had left Redis.\n"
        f"Faults: {_listed(report.faults)}.\nClients and proxies: {_listed(report.tally)}.\n"
        f"Slowest 503: {report.slowest_503} s. Slowest recovery: {report.slowest_recovery} s."
    )
    for violation in report.examples:
        click.echo(f"  {violation.kind}: {violation.detail}")
    click.echo(f"FAILED: {_listed(report.violations)}." if report.violations else "Passed.")


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


if __name__ == "__main__":
    main()
