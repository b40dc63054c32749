"""`refill`: give a new, old or damaged database every event of the store."""

from pathlib import Path

import click

from ops.admin.machines import refuse_shared_sqlite
from ops.admin.recovery import catch_up, export_lines, house_of
from ops.cli._options import json_option, optional_export, print_result
from ops.cli._store import with_casino
from ops.local.folder import DataFolder
from service.app import refill as use_case
from service.app.casino import Casino
from service.app.cosigning import load_cosignatures


@click.command()
@optional_export
@with_casino
@json_option
def refill(casino: Casino, export: Path | None, as_json: bool) -> None:
    """Make this database the store's own, and fill it from Redis and the export DIR.

    It is for a database that was lost, damaged or brought back from an old backup, and for moving
    to another one. DIR is needed if the database lacks events that have left Redis.
    """
    if export:
        house_of(export)  # refuses a folder that is no export
    refuse_shared_sqlite(casino)
    added = use_case.refill(casino, export_lines(export) if export else None)
    DataFolder(casino.settings.data_dir).remember_database(casino.settings)
    if export:
        load_cosignatures(casino, export)
    catch_up(casino)
    casino.checkpoints.sign()
    print_result(as_json, f"The database has every event. It lacked {added:,}.", added=added)
