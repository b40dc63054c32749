"""A poll of `watch` as lines for a terminal."""

import click

from ops.audit.watch.polls import Poll
from ops.terminal.audit_text import show_concern, show_fault
from service.domain.audit.faults import FaultKind


def show_poll(outcome: Poll) -> None:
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
