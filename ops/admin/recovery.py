"""`restore`, `refill` and `moved`, with the steps that concern the data folder."""

import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ops.errors import CouldNotRun
from ops.local.folder import DataFolder, store_urls
from service.casino import Casino
from service.clock import Instant
from service.domain.house.state import House
from service.integrity.export_files import SETTINGS_FILE
from service.integrity.reuse import find_reuse
from service.integrity.verify.house_lines import house_lines, piece_together
from service.integrity.witnesses.cosigning import load_cosignatures
from service.log.envelope import CorruptLog
from service.recovery import losses
from service.recovery.plan import Order
from service.settings import Settings, database_url
from service.store.database.identity import change_id
from service.store.log import Log
from service.store.shared_settings import SettingsUnreadable
from service.store.vault import Vault


class Restored(Struct, frozen=True):
    """A restore's result. `left_behind` counts the shards that lack signed events.

    Events of the period `in_doubt` may be lost. `excluded_again` and `settled_again` count the lost
    exclusions and settlements by other means that were found in another copy of the log.
    `secrets_changed` is the file that gained `seed_key`, or None if the operator supplied that key.
    """

    store: str
    epoch: int
    events: int
    left_behind: int
    in_doubt: dict[str, Instant]
    excluded_again: int
    settled_again: int
    voided: int
    credentials: str
    seed_key: str
    secrets_changed: str | None


def restore(casino: Casino, reason: str, export: Path | None = None, **options: Any) -> Restored:
    """Start a held epoch on the longest proven copy of the log. `options` are those of an Order.

    What play need not wait for is left to the workers: verifying the hands, posting the books, and
    replacing idle players' commitments.
    """
    order, folder = Order(reason, export, **options), DataFolder(casino.settings.data_dir)
    if order.empty_redis and not export and (file := casino.database.file) and not file.exists():
        raise CouldNotRun(f"There is no {file}. Check the --data-dir.")
    urls, previous_url = store_urls(casino.settings), _other_database(casino.settings, None)
    with casino.refiller.prepared(previous_url, replacing=order.empty_redis is None) as previous:
        _check_redis(casino.log, order.empty_redis)
        if order.from_copy:  # a backup has lain unused, and `clock --accept` does not run in a copy
            casino.clock_guard.accept()
        casino.clock_guard()  # a wrong clock would date the new epoch
        plan = casino.restorer.restore(
            order, previous, lambda keys: folder.save_credentials(keys | urls)
        )
    lost = losses.lost_records(casino.database, plan.log, plan.exported)
    losses.add_markets_again(casino.house, lost)
    excluded = losses.exclude_again(casino.players, lost, plan.log.house.currency, casino.clock())
    voided = casino.seed_retirement.run(only_in_play=True).voided
    settled = losses.settle_again(casino.players, lost)
    _finish(casino, export)
    log, house = plan.log, casino.house.refresh().latest
    # Last, since the settings may ask for replicas that the new Redis does not have yet.
    with suppress(SettingsUnreadable):  # if all the secrets were lost
        casino.shared.mend(export / SETTINGS_FILE if export else None)
    return Restored(
        store=house.store,
        epoch=house.epoch,
        events=sum(log.sizes),
        left_behind=len(log.left_behind),
        in_doubt={"from": house.in_doubt[0], "to": house.in_doubt[1]},
        excluded_again=excluded,
        settled_again=settled,
        voided=voided,
        credentials=str(folder.credentials_file),
        seed_key=house.seed_keys[-1],
        secrets_changed=None if casino.vault.inline else str(casino.vault.path),
    )


def refill(casino: Casino, export: Path | None) -> int:
    """Make this database the store's own, with every event. Gives how many it lacked."""
    folder = DataFolder(casino.settings.data_dir)
    if export:
        house_of(export)
    previous_url = _other_database(casino.settings, folder.credential("database_url"))
    added = casino.refiller.refill(export, previous_url)
    folder.remember_database(casino.settings)
    catch_up(casino)
    _finish(casino, export)
    return added


def take_over_database(casino: Casino) -> None:
    """After a move, make the SQLite file that was copied the store's only database.

    The copy gets an id of its own, which Redis records once the copy is shown to be whole. The old
    file is then a `wrong_database`, so no worker can trim Redis against it.
    """
    database = casino.database
    if database.file and database.file.is_relative_to(casino.settings.data_dir):
        database.stop_checking()
        database.write([change_id(secrets.token_hex(8))])
        casino.refiller.refill(None)


def catch_up(casino: Casino) -> None:
    """Do what the workers would, for a command that needs none to be running."""
    with suppress(CorruptLog):  # the verifier or the scrub reports it
        casino.runner.catch_up()
        find_reuse(casino.log)
        casino.verifier.judge_conduct()


def own_log_key(vault: Vault, export: Path) -> str:
    """The key that verifies the export, once the secrets show that the store is this folder's."""
    house = house_of(export)
    if not (vault.inline or vault.path.exists()):
        raise CouldNotRun(
            f"Only the store's own log key can sign for it. Put its secrets.json in"
            f" {vault.path.parent}, with its checkpoints folder if you have it."
        )
    if not vault.has_log_key(house):
        raise CouldNotRun(
            f"These secrets lack the log key of the store {house.store} in {export}. If no copy of"
            " the secrets has it, give `restore` --log-key-lost."
        )
    return house.auditors_key


def house_of(export: Path) -> House:
    house = piece_together(house_lines(export))
    if house is None:
        raise CouldNotRun(f"{export} is no export of a store: its shard 0 has no StoreCreated.")
    return house.latest


def _finish(casino: Casino, export: Path | None) -> None:
    if export:
        load_cosignatures(casino.database, casino.house.current(), export)
    casino.checkpoints.sign()


def _check_redis(log: Log, empty: bool | None) -> None:
    """Raise unless Redis is as the caller says: `empty`, or not."""
    streams, saved = log.streams, log.watermarks.storage.read()
    # A restore that was stopped may be run again. It left shard 0 fenced, or its epoch unsigned.
    stopped = streams.marks([0])[0].size < 0 or (saved.store and not saved.items)
    if empty is False and not streams.first_position(0):
        raise CouldNotRun("This Redis holds no house to adopt. Restore a backup into it.")
    if empty and streams.first_position(0) and not stopped:
        raise CouldNotRun(
            "This Redis is not empty. Restore into an empty one, or go on from what this one holds"
            " with `restore --adopt`."
        )


def _other_database(settings: Settings, url: str | None) -> Path | str | None:
    """The database at `url`, by default the folder's SQLite file, unless it is the one in use."""
    other = database_url(replace(settings, database_url=url))
    return None if other == database_url(settings) else other
