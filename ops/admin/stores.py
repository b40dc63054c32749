"""Create a store, so that a crash at any step leaves either none, or one whose keys are saved."""

from datetime import timedelta
from pathlib import Path

from ops.admin.demo import DEMO_DAYS, play_a_week
from ops.errors import CouldNotRun
from ops.local.folder import DataFolder, read_json, write_json
from service.adapters.files.durable import move_durably
from service.adapters.files.table_file import read_tables, shipped_tables
from service.adapters.log import NoStore
from service.app.casino import Casino
from service.app.new_store import Charter, found, new_keyring
from service.bootstrap import open_casino
from service.clock import later
from service.domain.house.guards import StoreExists

ACTOR = "system:init"


def create_store(casino: Casino, charter: Charter, table_file: Path | None) -> None:
    """Raises StoreExists, and changes nothing, if this Redis holds one."""
    folder = DataFolder(casino.settings.data_dir)
    draft = folder.path / "credentials.draft"
    if _holds_store(casino):
        house = casino.house.current()
        if draft.exists() and read_json(draft)["log_key"] == house.log_keys[0]:
            move_durably(draft, folder.credentials_file)
        raise StoreExists(f"This Redis already holds the store {house.store}.")
    if folder.credentials_file.exists() or casino.log.watermarks.saved.store:
        raise CouldNotRun(
            f"{folder.path} belongs to a store, but this Redis is empty. Check the --redis-url, or"
            " `restore` an export. To start a new store, choose another --data-dir."
        )
    tables = read_tables(table_file.read_bytes()) if table_file else shipped_tables()
    if not (casino.vault.inline or casino.vault.path.exists()):
        casino.vault.save(new_keyring())
    command, credentials = found(charter, casino.vault.load(), tables)
    write_json(draft, credentials | {"redis_url": casino.settings.redis_url})
    born = later(casino.clock_guard(), -timedelta(days=DEMO_DAYS if charter.demo else 0))
    open_casino(casino.settings, casino.log.connection, lambda: born).house.execute(command, ACTOR)
    move_durably(draft, folder.credentials_file)
    if charter.demo:
        play_a_week(casino, born)
    casino.checkpoints.sign()


def _holds_store(casino: Casino) -> bool:
    try:
        casino.house.refresh()
    except NoStore:
        return False
    return True
