"""`drill`: try a backup, out of reach of the live store."""

import os
import time
from pathlib import Path

import click
from msgspec.structs import asdict

from ops.admin.drill import rehearse
from ops.admin.recovery import own_log_key
from ops.audit.verification import verify_export
from ops.cli._options import data_dir_option, json_option, optional_export, print_json
from ops.errors import CouldNotRun
from ops.local.folder import DataFolder
from ops.local.home import is_home
from ops.terminal.audit_text import show_report
from service.domain.audit.conduct.observer import Scrutiny
from service.settings import Settings
from service.store.vault import Vault


@click.command()
@optional_export
@data_dir_option
@json_option
def drill(export: Path | None, data_dir: Path, as_json: bool) -> None:
    """Restore a backup into a temporary store, check it, and delete that store.

    The backup is the export DIR, or a copy of the data folder, or both. --data-dir gives the
    secrets, and is only read. No other option or variable is taken, so the drill cannot reach the
    live Redis, database, wallet or witnesses. It exits with 1 if the backup has a fault.
    """
    folder, started = DataFolder(data_dir), time.monotonic()
    has_log = folder.database_file.exists() and not folder.credential("database_url")
    if not export and (is_home(folder) or not has_log):
        raise CouldNotRun(
            f"{data_dir} holds no backup of the log. Give an export as DIR, or the --data-dir of"
            " a copy whose database is its database.sqlite."
        )
    secrets = os.getenv("FORTUNES_TOWER_SECRETS")
    vault = Vault(Settings(data_dir=data_dir, redis_url="", secrets=secrets))
    if export:
        report = verify_export(export, own_log_key(vault, export), scrutiny=Scrutiny.NONE)
        if not report.is_restorable:
            (print_json if as_json else show_report)(report)
            raise click.ClickException("The export has faults, so `restore` would refuse it.")
    result, seconds = rehearse(folder, vault.load(), export), round(time.monotonic() - started, 1)
    if as_json:
        print_json({"ok": not result.problems, **asdict(result), "seconds": seconds})
    else:
        click.echo(
            f"Restored and checked {result.events:,} events of the store {result.store} in"
            f" {seconds} s. The live store was not touched."
        )
        if result.left_behind:
            click.echo(f"Shards with later signed events than the backup's: {result.left_behind}.")
        click.echo("\n".join(result.problems) or "The hands verify, and the books balance.")
    if result.problems:
        raise SystemExit(1)
