"""`moved`: a copy of the data folder becomes the store's home."""

import click

from ops.admin.recovery import take_over_database
from ops.cli._options import json_option, print_result
from ops.cli._settings import with_unchecked_folder
from ops.cli._store import opened
from ops.errors import CouldNotRun
from ops.local.folder import DataFolder
from ops.local.home import becoming_home, is_copy, refuse_backup
from service.settings import Settings


@click.command()
@with_unchecked_folder
@click.option(
    "--long-stopped",
    is_flag=True,
    help="The store has been stopped ever since this copy was made, over an hour ago.",
)
@json_option
def moved(settings: Settings, long_stopped: bool, as_json: bool) -> None:
    """Say that the store has moved to this copy of its data folder, and has not run since.

    Play goes on as it was. For a backup, run `restore --from-copy` instead.
    """
    folder = DataFolder(settings.data_dir)
    if not is_copy(folder):
        raise CouldNotRun(f"{folder.path} is no copy of a data folder. Nothing needs doing.")
    with becoming_home(folder):
        refuse_backup(folder, long_stopped)
        if folder.database_file.exists():
            with opened(settings, any_version=True) as casino:
                take_over_database(casino)
    text = f"The store's home is now {folder.path}. Delete the old folder."
    print_result(as_json, text, home=str(folder.path))
