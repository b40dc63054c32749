"""`rebuild` and `restore`, as far as the data folder and the workers' readers take part."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from ops.errors import CouldNotRun
from ops.local.folder import DataFolder
from service.adapters.files import export_files as files
from service.adapters.files.durable import write_durably
from service.adapters.files.vault import Vault
from service.adapters.log import Line
from service.app.casino import Casino
from service.app.rebuild import Rebuild
from service.app.restore import Epoch, Survey, begin_epoch, fence, plan_epoch, survey
from service.app.seed_retirement import SeedRetirement
from service.app.verify.house_lines import house_lines, piece_together
from service.domain.house.keyring import log_signer
from service.domain.house.state import House
from service.log.checkpoints import read_checkpoint
from service.projections.runner import catch_up
from workers.schedule import all_tasks

_MARKER = "restoring"  # names the export that a restore has begun to load


class Restored(Struct, frozen=True):
    """`left_behind` counts the shards that lack events which a checkpoint signs."""

    store: str
    epoch: int
    events: int
    left_behind: int
    voided: int
    credentials: str


def catch_readers_up(casino: Casino) -> None:
    for task in all_tasks(casino):
        if task.reader:
            catch_up(casino.log, task.reader)
    casino.checkpoints.sign()


def own_log_key(vault: Vault, export: Path) -> str:
    """The export's first log key, once the secrets show that the store is this folder's."""
    house = _house_of(export)
    if not (vault.inline or vault.path.exists()):
        raise CouldNotRun(
            f"Only the store's own log key can sign for it. Put its secrets.json in"
            f" {vault.path.parent}, with its checkpoints folder if you have it."
        )
    held = {str(log_signer(house.store, key).key) for key in vault.load().log_keys}
    if house.log_keys[-1] not in held:
        raise CouldNotRun(f"These secrets lack the log key of the store {house.store} in {export}.")
    return house.log_keys[0]


def restore_export(casino: Casino, export: Path, reason: str) -> Restored:
    """Load an export into an empty Redis. After an interruption, it goes on where it stopped."""
    log, house, pages = casino.log, _house_of(export), partial(_pages, export)
    shards, marker = house.shards, casino.settings.data_dir / _MARKER
    _check_folder(casino, house)
    found = survey(pages, shards, _saved_notes(casino))
    identity = f"{found.house.head.hash} {found.sizes}".encode()
    loaded = log.sizes(shards)
    if any(loaded) and not (marker.exists() and marker.read_bytes() == identity):
        raise CouldNotRun(
            "This Redis is not empty. Restore into an empty one, or go on from what this one holds"
            " with `restore --adopt`."
        )
    if loaded[0] > found.sizes[0]:
        return adopt_store(casino, reason)
    epoch = plan_epoch(casino, found, reason)
    write_durably(marker, identity)
    fenced = fence(casino, shards)
    for shard in range(shards):
        for page in pages(shard):
            if rest := [(position, raw) for position, raw in page if position > loaded[shard]]:
                log.load(shard, rest[0][0] - 1, [raw for _, raw in rest])
    return _begin(casino, found, epoch, fenced)


def adopt_store(casino: Casino, reason: str) -> Restored:
    """Go on from what a Redis holds."""
    log = casino.log
    found = survey(log.pages, log.shards, _saved_notes(casino))
    if not found.house.store:
        raise CouldNotRun("This Redis holds no house to adopt. Restore an export: `restore DIR`.")
    _check_folder(casino, found.house)
    epoch, fenced = plan_epoch(casino, found, reason), fence(casino, log.shards)
    if tuple(log.sizes()) != found.sizes:  # play went on until the fence
        found = survey(log.pages, log.shards, _saved_notes(casino))
        epoch = plan_epoch(casino, found, reason)
    return _begin(casino, found, epoch, fenced)


def _begin(casino: Casino, found: Survey, epoch: Epoch, fenced: Sequence[Rebuild]) -> Restored:
    folder, house = DataFolder(casino.settings.data_dir), found.house
    known = {"log_key": house.log_keys[0], "redis_url": casino.settings.redis_url}
    folder.save_credentials(epoch.staff_keys | known)
    begin_epoch(casino, found, epoch, fenced)
    (folder.path / _MARKER).unlink(missing_ok=True)
    voided = SeedRetirement(casino).run().voided
    catch_readers_up(casino)
    short = {read_checkpoint(note).shard for note in found.left_behind}
    path = str(folder.credentials_file)
    return Restored(house.store, epoch.number, sum(found.sizes), len(short), voided, path)


def _saved_notes(casino: Casino) -> list[str]:
    return [each.note for each in casino.log.watermarks.folder.read().items]


def _check_folder(casino: Casino, house: House) -> None:
    saved = casino.log.watermarks.folder.read()
    if saved.store not in ("", house.store):
        raise CouldNotRun(
            f"{casino.settings.data_dir} belongs to the store {saved.store}, not {house.store}."
        )


def _house_of(export: Path) -> House:
    house = piece_together(house_lines(export))
    if house is None:
        raise CouldNotRun(f"{export} is no export of a store: its shard 0 has no StoreCreated.")
    return house.latest


def _pages(export: Path, shard: int) -> Iterator[list[Line]]:
    before = 0
    for lines in files.read_lines(export / files.events_file(shard)):
        yield list(enumerate(lines, before + 1))
        before += len(lines)
