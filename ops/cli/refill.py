"""`refill`: give a new, old or damaged database every event of the store."""

from pathlib import Path

import click

from ops.admin import recovery
from ops.cli._options import json_option, optional_export, print_result
from ops.cli._settings import with_settings
from ops.cli._store import opened
from service.settings import Settings


@click.command()
@optional_export
@with_settings
@json_option
def refill(settings: Settings, export: Path | None, as_json: bool) -> None:
    """Make this database the store's own, and fill it from Redis and the export DIR.

    It is for a database that was lost, damaged or brought back from an old backup, and for moving
    to another one. DIR is needed if no database has the events that have left Redis.
    """
    with opened(settings, any_version=True) as casino:
        added = recovery.refill(casino, export)
    print_result(as_json, f"The database has every event. It lacked {added:,}.", added=added)
