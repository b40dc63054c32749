"""`restore`: from an export, from the database, or from what Redis still holds."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path

from msgspec import Struct

from ops.admin.machines import refuse_shared_sqlite
from ops.errors import CouldNotRun
from ops.local.folder import DataFolder, store_urls
from service.adapters.database import archive, cursors
from service.adapters.database.identity import read_identity
from service.adapters.files import export_files as files
from service.adapters.files.checkpoint_folder import CheckpointFolder
from service.adapters.files.durable import write_durably
from service.adapters.files.vault import Vault
from service.adapters.redis.reindex import Reindex
from service.app.casino import Casino
from service.app.cosigning import load_cosignatures
from service.app.database import create_tables
from service.app.refill import Lines, archived_lines, restore_marker
from service.app.restore import Epoch, begin_epoch, check_loadable, fence, load, plan_epoch
from service.app.reuse import find_reuse
from service.app.seed_retirement import SeedRetirement
from service.app.survey import Survey, survey
from service.app.verify.house_lines import house_lines, piece_together
from service.domain.house.keyring import log_signer
from service.domain.house.state import House
from service.log.envelope import HOUSE, CorruptLog, Line


class Restored(Struct, frozen=True):
    """`left_behind` counts the shards that lack events which a checkpoint signs."""

    store: str
    epoch: int
    events: int
    left_behind: int
    voided: int
    credentials: str


def catch_up(casino: Casino) -> None:
    """Do what the workers would, for a command that needs none to be running."""
    with suppress(CorruptLog):  # the verifier or the scrub reports it
        casino.runner.catch_up()
        find_reuse(casino)


def own_log_key(vault: Vault, export: Path) -> str:
    """The export's first log key, once the secrets show that the store is this folder's."""
    house = house_of(export)
    if not (vault.inline or vault.path.exists()):
        raise CouldNotRun(
            f"Only the store's own log key can sign for it. Put its secrets.json in"
            f" {vault.path.parent}, with its checkpoints folder if you have it."
        )
    held = {str(log_signer(house.store, key).key) for key in vault.load().log_keys}
    if house.log_keys[-1] not in held:
        raise CouldNotRun(f"These secrets lack the log key of the store {house.store} in {export}.")
    return house.log_keys[0]


def restore_export(
    casino: Casino, export: Path, reason: str, ignore_database: bool = False
) -> Restored:
    """Load an export into an empty Redis. After an interruption, it goes on where it stopped."""
    restored = _restore(casino, export_lines(export), house_of(export), reason, ignore_database)
    load_cosignatures(casino, export)
    return restored


def restore_database(casino: Casino, reason: str) -> Restored:
    """Load the database's events into an empty Redis."""
    if casino.database.file and not casino.database.file.exists():
        raise CouldNotRun(f"There is no {casino.database.file}. Check the --data-dir.")
    _open_database(casino)
    _refuse_half_restored(casino, cursors.positions(casino.database, archive.NAME))
    lines = partial(archived_lines, casino)
    house = piece_together(line for line in lines(0) if HOUSE.encode() in line[1])
    if house is None:
        raise CouldNotRun("The database holds no events. Restore an export: `restore DIR`.")
    return _restore(casino, lines, house.latest, reason, ignore_database=True)


def adopt_store(casino: Casino, reason: str, ignore_database: bool = False) -> Restored:
    """Go on from what a Redis holds."""
    _open_database(casino)
    log = casino.log

    def lines(shard: int) -> Iterator[Line]:
        return chain.from_iterable(log.pages(shard))

    def plan() -> tuple[Survey, Epoch]:
        found = _survey(casino, lines, log.shards, ignore_database)
        if not (found.house.store and any(ends)):
            raise CouldNotRun("This Redis holds no house to adopt. Restore a backup into it.")
        _check_owner(casino, found.house)
        _refuse_half_restored(casino, found.sizes)
        check_loadable(casino, found)
        return found, plan_epoch(casino, found, reason)

    ends = log.streams.last_positions(range(log.shards))
    (found, epoch), fences = plan(), fence(casino, log.shards)
    if log.streams.last_positions(range(log.shards)) != ends:  # play went on until the fence
        found, epoch = plan()
    return _begin(casino, found, epoch, fences)


def _refuse_half_restored(casino: Casino, sizes: Sequence[int]) -> None:
    """Raise if a restore was stopped while it loaded a longer log than one of these `sizes`."""
    if not (marker := restore_marker(casino)).exists():
        return
    wanted = map(int, re.findall("[0-9]+", marker.read_text().partition(" ")[2]))
    if any(size < end for size, end in zip_longest(sizes, wanted, fillvalue=0)):
        raise CouldNotRun(
            "A `restore` was stopped half way, so this would go on from a part of its log. Run that"
            " `restore` again, on an empty Redis if it refuses this one. To give it up, delete"
            f" {marker}."
        )


def export_lines(export: Path) -> Lines:
    def lines(shard: int) -> Iterator[Line]:
        pages = files.read_lines(export / files.events_file(shard))
        return enumerate(chain.from_iterable(pages), 1)

    return lines


def _restore(
    casino: Casino, lines: Lines, house: House, reason: str, ignore_database: bool
) -> Restored:
    _open_database(casino)
    _check_owner(casino, house)
    found, marker = _survey(casino, lines, house.shards, ignore_database), restore_marker(casino)
    identity = f"{found.house.head.hash} {found.sizes}".encode()
    loaded = casino.log.streams.last_positions(range(house.shards))
    if any(loaded) and not (marker.exists() and marker.read_bytes() == identity):
        raise CouldNotRun(
            "This Redis is not empty. Restore into an empty one, or go on from what this one holds"
            " with `restore --adopt`."
        )
    if loaded[0] > found.sizes[0]:  # the interrupted restore had begun its epoch
        return adopt_store(casino, reason)
    epoch = plan_epoch(casino, found, reason)
    write_durably(marker, identity)
    return _begin(casino, found, epoch, fence(casino, house.shards))


def _begin(casino: Casino, found: Survey, epoch: Epoch, fences: Sequence[Reindex]) -> Restored:
    folder, house = DataFolder(casino.settings.data_dir), found.house
    load(casino, found, epoch)
    known = {"log_key": house.log_keys[0], **store_urls(casino.settings)}
    folder.save_credentials(epoch.staff_keys | known)
    begin_epoch(casino, found, epoch, fences)
    restore_marker(casino).unlink(missing_ok=True)
    voided = SeedRetirement(casino).run().voided
    catch_up(casino)
    casino.checkpoints.sign()
    short = sum(bool(copy.lacks) for copy in found.shards)
    path = str(folder.credentials_file)
    return Restored(house.store, epoch.number, sum(found.sizes), short, voided, path)


def _open_database(casino: Casino) -> None:
    refuse_shared_sqlite(casino)
    casino.database.stop_checking()
    create_tables(casino)
    casino.clock_guard()  # a wrong clock would date the new epoch


def _survey(casino: Casino, lines: Lines, shards: int, ignore_database: bool) -> Survey:
    """Checkpoints count from the data folder too, since PostgreSQL's may be lost with Redis."""
    kept = (casino.log.watermarks.storage, CheckpointFolder(casino.settings.data_dir))
    signed = max((each.read() for each in kept), key=lambda each: each.reach)
    database = None if ignore_database else partial(archived_lines, casino)
    return survey(lines, database, shards, [each.note for each in signed.items])


def _check_owner(casino: Casino, house: House) -> None:
    identity, saved = read_identity(casino.database), casino.log.watermarks.storage.read()
    owners = {casino.settings.data_dir: saved.store, "The database": identity and identity.store}
    for what, store in owners.items():
        if store and store != house.store:
            raise CouldNotRun(f"{what} belongs to the store {store}, not {house.store}.")


def house_of(export: Path) -> House:
    house = piece_together(house_lines(export))
    if house is None:
        raise CouldNotRun(f"{export} is no export of a store: its shard 0 has no StoreCreated.")
    return house.latest
