"""The option that names a C2SP tlog-policy file."""

from pathlib import Path

import click

from service.adapters.witness.policy_file import read_policy

policy_option = click.option(
    "--policy",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    callback=lambda _context, _option, path: read_policy(path) if path else None,
    help="A C2SP tlog-policy file: demand the cosignatures of its quorum of witnesses.",
)
