"""What the commands that check a log share: their options, and the guard on an export's files."""

from pathlib import Path

import click

from ops.cli._options import FILE
from ops.errors import CouldNotRun
from service.domain.audit.rules.timing import CLOCK_ALLOWANCE
from service.integrity.export_files import files_in
from service.integrity.witnesses.policy_file import read_policy

ALLOWANCE = click.IntRange(1, 366 * 24 * 3600)

clock_allowance_option = click.option(
    "--clock-allowance",
    type=ALLOWANCE,
    default=CLOCK_ALLOWANCE,
    metavar="SECONDS",
    help="How far the times of events may disagree before that is a fault.",
)
policy_option = click.option(
    "--policy",
    type=FILE,
    callback=lambda _context, _option, path: read_policy(path) if path else None,
    help="A C2SP tlog-policy file: demand the cosignatures of its quorum of witnesses.",
)


def refuse_overwriting_export(export: Path, out: Path) -> None:
    """Refuse to write over a file of the export, which may be the only copy of the log."""
    if out.exists() and any(map(out.samefile, files_in(export))):
        raise CouldNotRun(f"{out} is a file of the export. Write to another file.")
