"""A round of `watch` as lines for a terminal."""

import click

from ops.audit.watch.rounds import WatchRound
from ops.terminal.audit_text import show_concern, show_fault


def show_round(outcome: WatchRound) -> None:
    for fault in outcome.faults:
        show_fault(fault)
    for concern in outcome.concerns:
        show_concern(concern)
    if outcome.evidence:
        verdict = f"FAILED: the log does not continue the mirror. Keep {outcome.evidence}."
        click.secho(f"{outcome.at} {verdict}", fg="red")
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
    colour = "red" if outcome.fault_count else "yellow" if outcome.concern_count else "green"
    click.secho(f"{outcome.at} Events: {events}. {found}", fg=colour)
