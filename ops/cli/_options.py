"""Options that several commands share, and the printing that --json chooses."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import msgspec
from click.core import ParameterSource

CommandFunction = Callable[..., Any]
Decorator = Callable[[CommandFunction], CommandFunction]

DEFAULT_PORT = 8000
FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
EXPORT = click.Path(exists=True, file_okay=False, path_type=Path)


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
brand_option = click.option("--brand", metavar="ID", help="Only this brand's play.")
currency_option = click.option("--currency", metavar="CODE", help="Only play in this currency.")
currency_options = options(
    click.option("--currency", default="gold", help="What amounts are counted in, such as EUR."),
    click.option(
        "--decimals",
        type=click.IntRange(0, 8),
        help="2 makes an amount a cent. By default ISO 4217's for the currency, and 0 for gold.",
    ),
)


def was_given(name: str) -> bool:
    """Whether the command line or the environment set this option of the running command."""
    source = click.get_current_context().get_parameter_source(name)
    return source not in (None, ParameterSource.DEFAULT)


def print_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value)))


def print_result(as_json: bool, text: str, **fields: object) -> None:
    if as_json:
        print_json(fields)
    else:
        click.echo(text)
