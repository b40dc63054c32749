"""`tables`: record the tables of a file in the house's history."""

from typing import BinaryIO

import click

from ops.admin.preflight import warn_of_player_edges
from ops.cli._options import json_option, print_result
from ops.cli._store import reason_option, with_casino
from service.casino import Casino
from service.domain.events.declaration import Who
from service.domain.house.decide import ApplyTables
from service.store.files.table_file import read_tables
from service.store.files.toml_file import MAX_FILE_BYTES


@click.group()
def tables() -> None:
    """Open and change tables."""


@tables.command()
@click.argument("file", type=click.File("rb"))
@with_casino
@reason_option(default="tables apply")
@json_option
def apply(casino: Casino, file: BinaryIO, reason: str, as_json: bool) -> None:
    """Record the new and changed tables in FILE, all or none. Others stay as they are."""
    wanted, before = read_tables(file.read(MAX_FILE_BYTES + 1)), casino.house.current().tables
    casino.house.execute(ApplyTables(tuple(wanted), reason), Who.TABLES.value)
    casino.house.wait_until_known()
    changed = [table.id for table in wanted if table != before.get(table.id)]
    warn_of_player_edges(casino.house.current())
    text = f"Recorded {', '.join(changed)}." if changed else "Nothing to change."
    print_result(as_json, text, changed=changed, tables=wanted)
