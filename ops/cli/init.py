"""`init`: create a store in a Redis that you run."""

from pathlib import Path
from typing import Any

import click

from ops.folder import DataFolder
from ops.options import charter_options, json_option, print_json, with_casino
from ops.preflight import warn_of_player_edges
from ops.stores import create_store
from service.casino import Casino
from service.founding import Charter


@click.command()
@with_casino
@charter_options
@json_option
def init(casino: Casino, tables: Path | None, as_json: bool, **charter: Any) -> None:
    """Create a store in the Redis at --redis-url, and its secrets and keys in --data-dir."""
    create_store(casino, Charter(**charter), tables)
    warn_of_player_edges(casino)
    house, path = casino.house.current(), DataFolder(casino.settings.data_dir).credentials_file
    if as_json:
        print_json({"store": house.store, "log_key": house.log_keys[0], "credentials": str(path)})
    else:
        click.echo(f"Created the store {house.store}. Its staff keys are in {path}")
