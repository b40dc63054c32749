"""A store has one live home: a copy of its data folder does nothing until a person says what it is.

`home.json` records the birth of the folder, and its own. A copy has other births. A backup that is
written over the folder keeps both, so every process that uses the folder replaces the file each
second: the backup's then names a file that is gone. Each also holds a shared lock on the
folder, which shows that the store is running there.
"""

import fcntl
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from datetime import timedelta
from pathlib import Path

import click
import msgspec
from msgspec import Struct

from ops.errors import CouldNotRun
from ops.local.birth import birth_of
from ops.local.folder import DataFolder
from service.clock import later, now
from service.store.files.durable import lock_within, opened_folder, replacing, write_durably

_LONGEST_MOVE = timedelta(hours=1)
_FILE = "home.json"
_QUESTION = """\
{folder} is a copy of a store's data folder, or was put back from a backup{origin}.
Nothing was opened or changed. Say which it is, with this --data-dir:
  fortunes-tower moved                 The store has moved here, and has not run since the copy.
  fortunes-tower restore --from-copy   The store is lost, and is to go on from this backup.
  fortunes-tower drill                 Only try this backup, and leave the live store alone."""


class FolderIsCopy(CouldNotRun):
    pass


class Home(Struct, frozen=True):
    """What `home.json` holds: where and when the folder was last used, and its `birth_of`."""

    path: str = ""
    at: str = ""
    folder_birth: int = 0
    file_birth: int = 0
    running: bool = False


@contextmanager
def at_home(folder: DataFolder, renew_seconds: float = 1) -> Iterator[None]:
    """Refuse a copy. If the folder is replaced by one inside the block, stop this process."""

    def watch() -> None:
        while not done.wait(renew_seconds):
            try:
                _renew(folder, running=True)
            except FolderIsCopy as refusal:
                click.echo(refusal.message, err=True)
                os.kill(os.getpid(), signal.SIGTERM)
                return
            except (OSError, CouldNotRun):
                continue  # a file is away or half edited, which whatever needs it will report

    done, watcher = threading.Event(), threading.Thread(target=watch, daemon=True)
    with ExitStack() as held:
        with suppress(OSError):  # a new store has no folder yet
            fcntl.flock(held.enter_context(opened_folder(folder.path)), fcntl.LOCK_SH)
        _renew(folder, running=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
            held.close()
            with suppress(OSError, CouldNotRun), opened_folder(folder.path) as lock:
                if lock_within(lock, seconds=0):  # this was the store's last process
                    _renew(folder, running=False)


@contextmanager
def becoming_home(folder: DataFolder) -> Iterator[None]:
    """If the block ends without an error, the folder is the store's home.

    The folder that it was copied from, if that is on this machine, then counts as the copy.
    """
    with _superseding(original, folder) if (original := _original(folder)) else nullcontext():
        yield
    _settle(folder, running=False)


def refuse_backup(folder: DataFolder, long_stopped: bool) -> None:
    """Raise unless this copy can be a move, and so has every event that the store has."""
    copied, original = _read(folder)[0], _original(folder)
    if original and _read(original)[0] != copied:
        raise CouldNotRun(f"{original.path} has been used since this copy was made. Copy it again.")
    if not (folder.database_file.exists() or folder.redis.exists()):
        return  # the events are elsewhere
    if copied.running:
        raise CouldNotRun(
            "This copy was made while the store ran, or after it was killed, so it may lack events."
            " Stop the store, run `doctor` in its folder, and copy that again. If that folder is"
            " lost, run `restore --from-copy`."
        )
    if copied.folder_birth == birth_of(folder.path):
        raise CouldNotRun(
            "The folder has not moved: older files were put back in it. Run `restore --from-copy`."
        )
    # A backup of a stopped store looks just like a move. Only its age tells them apart.
    if copied.at < later(now(), -_LONGEST_MOVE) and not (original or long_stopped):
        raise CouldNotRun(
            f"This copy was last used at {copied.at or 'an unknown time'}, so it may be a backup."
            " If the store has run since, money that it paid out would be paid again: run"
            " `restore --from-copy`. If it has been stopped ever since, add --long-stopped."
        )


def is_home(folder: DataFolder) -> bool:
    return _read(folder)[1]


def is_copy(folder: DataFolder) -> bool:
    """Whether this folder is a copy of a store's home. One that never was a home is not.

    The credentials show that it was one, in case `home.json` was left out of the copy.
    """
    was_home = bool(folder.credential("home")) or (folder.path / _FILE).exists()
    return was_home and not is_home(folder)


def mark_as_copy(folder: DataFolder) -> None:
    write_durably(folder.path / _FILE, msgspec.json.encode(Home()))


@contextmanager
def _superseding(original: DataFolder, successor: DataFolder) -> Iterator[None]:
    """Keep every process out of `original`, which is a copy once the block has ended well."""
    with opened_folder(original.path) as lock:
        if not lock_within(lock, seconds=0):
            raise CouldNotRun(
                f"The store is running in {original.path}. Stop it first. To try this copy and"
                " leave that one alone, run `drill`."
            )
        yield
        home = Home(str(successor.path), now(), birth_of(successor.path))
        write_durably(original.path / _FILE, msgspec.json.encode(home))


def _renew(folder: DataFolder, running: bool) -> None:
    if is_copy(folder):
        last = _read(folder)[0]
        origin = f": of {last.path}, as it was at {last.at}" if last.path else ""
        raise FolderIsCopy(_QUESTION.format(folder=folder.path, origin=origin))
    # A folder with only secrets and checkpoints names no Redis or database, and holds neither.
    if folder.credentials_file.exists() or folder.database_file.exists():
        with suppress(OSError):  # a container may have the folder read-only
            _settle(folder, running)


def _settle(folder: DataFolder, running: bool) -> None:
    with replacing(folder.path / _FILE) as file:
        births = birth_of(folder.path), birth_of(file.fileno())
        file.write(msgspec.json.encode(Home(str(folder.path), now(), *births, running)))
    folder.set_credential("home", _FILE)


def _read(folder: DataFolder) -> tuple[Home, bool]:
    """What `home.json` says, and whether that is true of the folder."""
    try:
        with (folder.path / _FILE).open("rb") as file:
            home = msgspec.json.decode(file.read(), type=Home)
            births = birth_of(folder.path), birth_of(file.fileno())
    except (FileNotFoundError, ValueError):
        return Home(), False
    return home, (home.folder_birth, home.file_birth) == births


def _original(folder: DataFolder) -> DataFolder | None:
    """The folder that this one was copied from, if it is on this machine and still the home."""
    copied = _read(folder)[0]
    other = DataFolder(Path(copied.path))
    if copied.path and other.path != folder.path:
        with suppress(OSError):
            home, is_true = _read(other)
            if is_true and home.folder_birth == copied.folder_birth:
                return other
    return None
