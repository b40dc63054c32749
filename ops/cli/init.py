"""`init`: create a store in a Redis that you run."""

from pathlib import Path
from typing import Any

import click

from ops.admin.preflight import warn_of_player_edges
from ops.admin.shared_settings import join_settings
from ops.admin.stores import create_store
from ops.cli._options import json_option, print_result
from ops.cli._store import charter_options, with_casino
from ops.local.folder import DataFolder
from ops.terminal.brand_text import brands_text
from service.casino import Casino
from service.recovery.new_store import Charter


@click.command()
@with_casino
@charter_options
@json_option
def init(
    casino: Casino, tables: Path | None, brands: Path | None, as_json: bool, **charter: Any
) -> None:
    """Create a store in the Redis at --redis-url, and its secrets and keys in --data-dir."""
    create_store(casino, Charter(**charter), tables, brands)
    join_settings(casino)
    house, path = casino.house.current(), DataFolder(casino.settings.data_dir).credentials_file
    warn_of_player_edges(house)
    text = f"Created the store {house.store}, in which an amount of 1 is {house.money.words(1)}."
    text += f" Its staff keys are in {path}"
    if brands:
        text = f"{brands_text(house, house.brands)}\n\n{text}"
    print_result(as_json, text, store=house.store, log_key=house.log_keys[0], credentials=str(path))
