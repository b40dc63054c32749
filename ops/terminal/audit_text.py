"""Faults and reports as lines for a terminal."""

import click

from service.domain.audit.faults import Fault
from service.domain.audit.report import Located, Report


def show_report(report: Report) -> None:
    for fault in report.faults:
        show_fault(fault)
    if unlisted := report.fault_count - len(report.faults):
        click.echo(f"... and {unlisted:,} more.")
    checked = _counted(event=report.events, hand=report.hands, player=report.players)
    if report.ok:
        click.secho(f"Verified store {report.store}: {checked}.", fg="green")
    else:
        click.secho(f"FAILED, with {_counted(fault=report.fault_count)} in {checked}.", fg="red")
    if report.receipts or report.checkpoints:
        click.echo(f"Held to {_counted(receipt=report.receipts, checkpoint=report.checkpoints)}.")
    if report.unvouched:
        click.echo("Not vouched for:")
    for each in report.unvouched:
        click.echo(f"{each.count:>8,}  {each.detail}")


def show_fault(fault: Fault) -> None:
    if isinstance(fault, Located):
        place = ":".join(str(part) for part in (fault.file, fault.line) if part) or "export"
    else:
        place = f"shard {fault.shard}" + (f", position {fault.position}" if fault.position else "")
    whose = ", ".join(f"{of} {value}" for of in ("player", "hand") if (value := getattr(fault, of)))
    line = f"{place}: {fault.kind}{f' ({whose})' if whose else ''}: {fault.detail}"
    click.echo(printable(line))


def printable(text: str) -> str:
    """A forged event may hold terminal controls, or a line of its own."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _counted(**counts: int) -> str:
    return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
