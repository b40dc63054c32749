"""Options that several commands share, and the printing that --json chooses."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import msgspec
from click.core import ParameterSource

from ops.errors import CouldNotRun
from schemas.requests import ReasonRequest
from service.domain.audit.rules.timing import CLOCK_ALLOWANCE
from service.domain.events.house import MAX_SHARDS
from service.integrity.export_files import HISTORY_FILE, PROOF_FILE
from service.integrity.witnesses.policy_file import read_policy
from service.validation import validated

CommandFunction = Callable[..., Any]
Decorator = Callable[[CommandFunction], CommandFunction]

DEFAULT_PORT = 8000
FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
EXPORT = click.Path(exists=True, file_okay=False, path_type=Path)
_EXPORT_FILES = ("shard-[0-9][0-9][0-9][0-9].*", HISTORY_FILE, PROOF_FILE)
ALLOWANCE = click.IntRange(1, 366 * 24 * 3600)


def options(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda c, add: add(c), decorators[::-1], command)


json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
url_option = click.option(
    "--url", default=f"http://127.0.0.1:{DEFAULT_PORT}", help="Where the API is served."
)
data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=Path("tower-data"),
    help="The folder of secrets, credentials and checkpoints.",
)
optional_export = click.argument("export", metavar="[DIR]", required=False, type=EXPORT)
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
currency_options = options(
    click.option("--currency", default="gold", help="What amounts are counted in, such as EUR."),
    click.option(
        "--decimals",
        type=click.IntRange(0, 8),
        help="2 makes an amount a cent. By default ISO 4217's for the currency, and 0 for gold.",
    ),
)
charter_options = options(
    click.option("--demo", is_flag=True, help="Create the store with guests and play gold."),
    click.option("--shards", type=click.IntRange(1, MAX_SHARDS), default=16),
    currency_options,
    click.option(
        "--tables",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A table file for the new store, in place of the five default tables.",
    ),
    click.option("--brands", type=FILE, help="A brand file for the new store."),
)


def was_given(name: str) -> bool:
    """Whether the command line or the environment set this option of the running command."""
    source = click.get_current_context().get_parameter_source(name)
    return source not in (None, ParameterSource.DEFAULT)


def reason_option(default: str) -> Decorator:
    def checked(_context: click.Context, _option: click.Parameter, reason: str) -> object:
        return validated(ReasonRequest(), {"reason": reason})["reason"]

    return click.option(
        "--reason",
        default=default,
        callback=checked,
        help="Why, for the audit trail. It stays in the log for ever.",
    )


def refuse_overwriting_export(export: Path, out: Path) -> None:
    """An export is evidence, and may be the only copy of the log."""
    kept = (path for pattern in _EXPORT_FILES for path in export.glob(pattern))
    if out.exists() and any(map(out.samefile, kept)):
        raise CouldNotRun(f"{out} is a file of the export. Write to another file.")


def print_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value)))


def print_result(as_json: bool, text: str, **fields: object) -> None:
    if as_json:
        print_json(fields)
    else:
        click.echo(text)


brand_option = click.option("--brand", metavar="ID", help="Only this brand's play.")
currency_option = click.option("--currency", metavar="CODE", help="Only play in this currency.")
