"""Create a store, so that a crash at any step leaves either none, or one whose keys are saved."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from ops.admin.demo import DEMO_BOTS, DEMO_DAYS, play_a_week
from ops.errors import CouldNotRun
from ops.local.folder import DataFolder, read_json, store_urls, write_json
from service.bootstrap import with_clock
from service.casino import Casino
from service.clock import later
from service.domain.brands import MAIN, Brand
from service.domain.currencies import money_of
from service.domain.events.declaration import Who
from service.domain.house.decide import Enact, brand_changes, supposing
from service.domain.house.guards import StoreExists
from service.domain.house.state import House
from service.recovery.new_store import Charter, found, new_keyring
from service.store.database.connection import DatabaseUnavailable
from service.store.database.identity import read_identity
from service.store.files.brand_file import read_brands
from service.store.files.durable import move_durably
from service.store.files.shipped_tables import shipped_tables
from service.store.files.table_file import default_tables, read_tables
from service.store.redis.adoption import is_untagged


def create_store(
    casino: Casino,
    charter: Charter,
    table_file: Path | None,
    brand_file: Path | None = None,
    demo_bots: int = DEMO_BOTS,
) -> None:
    """Create the store, or raise StoreExists if this Redis holds one."""
    folder = DataFolder(casino.settings.data_dir)
    draft = folder.path / "credentials.draft"
    if casino.log.streams.first_position(0):
        if is_untagged(casino.log.connection):
            casino.attachment.attach()  # an earlier version's house cannot be read before that
        with suppress(DatabaseUnavailable):
            casino.attachment.create_tables()  # with PostgreSQL, reading the house needs them
        house = casino.house.current()
        if draft.exists() and read_json(draft)["log_key"] == house.log_keys[0]:
            move_durably(draft, folder.credentials_file)
        raise StoreExists(f"This Redis already holds the store {house.store}.")
    if folder.credentials_file.exists() or _is_taken(casino):
        raise CouldNotRun(
            f"{folder.path} or its database belongs to a store, but this Redis is empty. Check the"
            " --redis-url, or `restore` a backup. A new store needs a --data-dir and a database of"
            " its own."
        )
    usual = shipped_tables if charter.demo else default_tables
    tables = read_tables(table_file.read_bytes()) if table_file else usual()
    money = money_of(charter.currency, charter.decimals)
    brands = read_brands(brand_file.read_bytes(), {money.currency: money}) if brand_file else ()
    if not (casino.vault.inline or casino.vault.path.exists()):
        casino.vault.save(new_keyring())
    command, credentials = found(charter, casino.vault.load(), tables)
    write_json(draft, credentials | store_urls(casino.settings))
    born = later(casino.clock_guard(), -timedelta(days=DEMO_DAYS if charter.demo else 0))
    with_clock(casino, lambda: born).house.execute(_with_brands(command, brands), Who.INIT.value)
    casino.attachment.attach()
    move_durably(draft, folder.credentials_file)
    if charter.demo:
        play_a_week(casino, born, demo_bots)
    casino.checkpoints.sign()


def _with_brands(founding: Enact, brands: Iterable[Brand]) -> Enact:
    """Add brands to the founding. Main is first, as only event 2 may set its time zone."""
    created, *rest = founding.events
    in_order = sorted(brands, key=lambda brand: brand.id != MAIN)
    return Enact((created, *brand_changes(supposing(House(), created), in_order), *rest))


def _is_taken(casino: Casino) -> bool:
    """Whether the database or the checkpoints are some store's."""
    casino.attachment.create_tables()
    with casino.database.connection(checked=False):
        return bool(read_identity(casino.database) or casino.log.watermarks.storage.read().store)
