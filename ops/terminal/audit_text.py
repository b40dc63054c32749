"""Faults and reports as lines for a terminal."""

from datetime import timedelta

import click

from service.domain.audit.conduct.concerns import Concern
from service.domain.audit.faults import Fault
from service.domain.audit.reports.audit_report import AuditReport, Located
from service.domain.audit.rules.witnessing import Witnessing


def show_report(report: AuditReport) -> None:
    for fault in report.faults:
        show_fault(fault)
    if unlisted := report.fault_count - len(report.faults):
        click.echo(f"... and {unlisted:,} more.")
    checked = _counted(event=report.events, hand=report.hands, player=report.players)
    if not report.ok:
        click.secho(f"FAILED, with {_counted(fault=report.fault_count)} in {checked}.", fg="red")
    elif report.unsigned:
        click.secho(f"Verified only the signed part of {report.store}: {checked}.", fg="yellow")
    else:
        click.secho(f"Verified store {report.store}: {checked}.", fg="green")
    if report.unsigned:
        click.secho(unsigned_notice(report.unsigned), fg="yellow")
    if report.receipts or report.checkpoints:
        click.echo(f"Held to {_counted(receipt=report.receipts, checkpoint=report.checkpoints)}.")
    click.echo(
        f"Times were given an allowance of {report.clock_allowance:,} s. The chance of a false"
        f" statistical concern was at most {report.false_alarm_chance:.1e}."
    )
    if report.witnessing:
        show_witnessing(report.witnessing)
    if report.concerns:
        click.secho(f"{_counted(concern=report.concern_count)}:", fg="yellow")
    for concern in report.concerns:
        show_concern(concern)
    if unlisted := report.concern_count - len(report.concerns):
        click.echo(f"... and {unlisted:,} more.")
    if report.unvouched:
        click.echo("Not vouched for:")
    for each in report.unvouched:
        click.echo(f"{each.count:>8,}  {each.detail}")


def unsigned_notice(count: int) -> str:
    return f"Left out {_counted(event=count)} that no checkpoint signs. Export again."


def show_witnessing(witnessing: Witnessing) -> None:
    if witnessing.until:
        wait = timedelta(seconds=witnessing.longest_wait_seconds)
        click.echo(
            f"A quorum of witnesses had cosigned {_counted(event=witnessing.events)} by"
            f" {witnessing.until}, each within {wait} of its date."
        )


def show_fault(fault: Fault) -> None:
    if isinstance(fault, Located):
        place = ":".join(str(part) for part in (fault.file, fault.line) if part) or "export"
    else:
        place = f"shard {fault.shard}" + (f", position {fault.position}" if fault.position else "")
    whose = _about(player=fault.player, hand=fault.hand)
    click.echo(printable(f"{place}: {fault.kind}{whose}: {fault.detail}"))


def show_concern(concern: Concern) -> None:
    whose = _about(player=concern.player, table=concern.table, hand=concern.hand)
    chance = concern.probability
    odds = "" if chance is None else f" Probability in fair play: at most {chance:.1e}."
    click.echo(printable(f"  {concern.kind}{whose}: {concern.detail}{odds}"))


def printable(text: str) -> str:
    """Escape newlines and terminal controls, which a forged event may hold."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _about(**subjects: object) -> str:
    named = ", ".join(f"{name} {value}" for name, value in subjects.items() if value)
    return f" ({named})" if named else ""


def _counted(**counts: int) -> str:
    return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
