"""The options that name a C2SP tlog-policy file: the auditor's, and the house's."""

from pathlib import Path

import click

from ops.cli._options import options
from service.adapters.witness.policy_file import read_policy, witnesses_to_ask
from service.settings import Settings

_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)


def _usable(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    if path:
        witnesses_to_ask(path)
    return path


policy_option = click.option(
    "--policy",
    type=_FILE,
    callback=lambda _context, _option, path: read_policy(path) if path else None,
    help="A C2SP tlog-policy file: demand the cosignatures of its quorum of witnesses.",
)
witness_options = options(
    click.option(
        "--witness-policy",
        type=_FILE,
        callback=_usable,
        help="A C2SP tlog-policy file: have its witnesses cosign the checkpoints.",
    ),
    click.option(
        "--witness-seconds",
        type=click.IntRange(1, 300),  # an auditor allows 10 minutes, which leaves room for a retry
        default=Settings(data_dir=Path(), redis_url="").witness_seconds,
        help="How often the witnesses are asked.",
    ),
)
