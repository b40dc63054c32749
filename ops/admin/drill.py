"""A rehearsal of `restore`, in a temporary folder with a Redis and an SQLite file of its own.

Its settings are made here from nothing, so it knows no address of the live store. It serves nobody
and runs no worker, so it calls no wallet or witness, and no seed or signature leaves it.
"""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from ops.admin.recovery import catch_up, restore
from ops.local.folder import DataFolder
from ops.local.home import is_home, mark_as_copy
from ops.local.redis_server import LocalRedis, recorded_server
from service.bootstrap import open_casino
from service.casino import Casino
from service.domain.events.house import SeedKeyRetired
from service.domain.house.keyring import Keyring
from service.domain.ledger.breaks import LEDGER_DAMAGE, BreakKind
from service.domain.ledger.period import Period, date_of
from service.settings import Settings
from service.store.redis.connection import connect
from service.store.vault import Vault

# A break with a wallet or a payment provider is no fault of the backup.
_FAULTS = {
    *LEDGER_DAMAGE,
    BreakKind.BALANCE_DIFFERS,
    BreakKind.PAYOUT_DIFFERS,
    BreakKind.CLOSED_DAY_CHANGED,
}


class Rehearsed(Struct, frozen=True):
    """A drill's result. `left_behind` counts the shards whose backup lacks signed events."""

    store: str
    events: int
    left_behind: int
    problems: list[str]


def rehearse(source: DataFolder, keyring: Keyring, export: Path | None) -> Rehearsed:
    """Restore from the verified export and the files of `source`, which are only read."""
    with _temporary_store(source, keyring) as casino:
        restored = restore(casino, "drill", export, from_copy=True, verified=True)
        catch_up(casino)
        problems = list(_problems(casino))
    return Rehearsed(restored.store, restored.events, restored.left_behind, problems)


def _problems(casino: Casino) -> Iterator[str]:
    casino.sweeper.sweep_all()
    books = casino.standing()
    if books.view(Period.of(date_of(casino.clock())))["behind"]:
        yield "The restored books could not be posted to their end."
    if kinds := sorted({each.found.kind for each in books.breaks} & _FAULTS):
        yield f"The restored books have breaks: {', '.join(kinds)}."
    if books.findings:
        yield f"The restored log has findings: {books.findings:,}."
    entries = casino.house.refresh().entries
    for entry in entries:
        event, is_drills = entry.record.data, entry.record.command == entries[-1].record.command
        if is_drills and isinstance(event, SeedKeyRetired) and event.lost:
            yield f"The secrets lack the seed key {event.key}. Back them up again."


@contextmanager
def _temporary_store(source: DataFolder, keyring: Keyring) -> Iterator[Casino]:
    with TemporaryDirectory(prefix="fortunes-tower-drill-") as name:
        folder = DataFolder(Path(name))
        mark_as_copy(folder)  # in case a kill leaves it behind
        _copy_backup(source, folder)
        with folder.locked() as lock:
            server = LocalRedis(folder, lock, recorded_server(source).get("family"))
            settings = Settings(data_dir=folder.path, redis_url=server.url)
            Vault(settings).save(keyring)
            process = server.start()
            try:  # this connection waits for none of the replicas that the live store requires
                with closing(open_casino(settings, connect(settings))) as casino:
                    yield casino
            finally:
                process.stop()


def _copy_backup(source: DataFolder, target: DataFolder) -> None:
    """Copy a backup's files. Of a live folder, only the checkpoints can safely be copied."""
    patterns = ["checkpoints"]
    if not is_home(source):
        patterns += ["redis/appendonlydir", f"{source.database_file.name}*"]
    for path in (each for pattern in patterns for each in source.path.glob(pattern)):
        copy = shutil.copytree if path.is_dir() else shutil.copyfile
        copy(path, target.path / path.relative_to(source.path))
