"""`watch` at a terminal: what each poll prints, and which one ends the command."""

from collections.abc import Callable

import click
import msgspec

from ops.audit.watch.polls import Poll
from ops.audit.watch.watcher import KeyRefused, Watcher
from ops.client.api import Refused, ServerAway
from ops.terminal.audit_text import printable, show_concern, show_fault
from service.clock import now
from service.domain.audit.faults import FaultKind


def report_polls(
    watcher: Watcher, pause: Callable[[], object] | None, strict: bool, as_json: bool
) -> None:
    """Poll until one has something new to fail on. With no `pause`, poll once and count all."""
    shown = False  # whether the last line printed is a poll's, so that quiet polls need none
    while True:
        if outcome := _attempt(watcher, patient=pause is not None):
            if as_json:
                click.echo(msgspec.json.encode(outcome))
            elif not shown or outcome.checked or outcome.faults or outcome.concerns:
                _show_poll(outcome)
            if strict and outcome.is_signing_overdue:
                raise click.ClickException(
                    f"No checkpoint signs an event of {outcome.unsigned_since!r}, so the house"
                    " could still deny it. Ask whether its workers run."
                )
            faults = outcome.faults if pause else outcome.fault_count
            concerns = outcome.concerns if pause else outcome.concern_count
            if faults or (strict and concerns):
                raise SystemExit(1)
        if pause is None:
            return
        shown = outcome is not None
        pause()


def _attempt(watcher: Watcher, patient: bool) -> Poll | None:
    try:
        return watcher.poll()
    except KeyRefused as error:
        if error.concern:
            show_concern(error.concern)
        raise
    except (ServerAway, Refused) as error:
        if not patient:
            raise
        click.echo(printable(f"{now()} Not checked, and will try again: {error.message}"), err=True)
        return None


def _show_poll(outcome: Poll) -> None:
    for fault in outcome.faults:
        show_fault(fault)
    for concern in outcome.concerns:
        show_concern(concern)
    if outcome.evidence:
        click.secho(f"{outcome.at} FAILED: {_failure(outcome)}", fg="red")
        return
    counts = {
        "checked now": outcome.checked,
        "in the mirror": outcome.events,
        "not yet signed": outcome.unsigned,
    }
    if outcome.witnessing:
        counts["not yet cosigned"] = outcome.events - outcome.witnessing.events
    events = ", ".join(f"{count:,} {what}" for what, count in counts.items())
    found = f"Faults so far: {outcome.fault_count:,}. Concerns: {outcome.concern_count:,}."
    in_doubt = outcome.concern_count or outcome.unsigned
    colour = "red" if outcome.fault_count else "yellow" if in_doubt else "green"
    click.secho(f"{outcome.at} Events: {events}. {found}", fg=colour)


def _failure(outcome: Poll) -> str:
    if all(fault.kind is FaultKind.BAD_SIGNATURE for fault in outcome.faults):
        advice = f"If that key is right, keep {outcome.evidence}."
        return f"a checkpoint is not signed by --log-key. {advice}"
    return f"the log does not continue the mirror. Keep {outcome.evidence}."
