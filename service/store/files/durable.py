"""Files that survive a crash whole or not at all, and that only their owner can read.

What root makes in another user's folder is given to that user. Otherwise one command run by root,
as from cron, would lock the server out of its own files.
"""

import fcntl
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def write_durably(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write(content)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file, which takes the place of `path` if the block ends without an error."""
    _make_folder(path.parent)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as draft:
            _hand_over(descriptor, path)
            yield draft
            draft.flush()
            os.fsync(descriptor)
        move_durably(Path(name), path)
    except BaseException:
        Path(name).unlink(missing_ok=True)  # or a full disk would collect one at every try
        raise


def create_private(path: Path) -> None:
    """Make an empty file, unless there is one."""
    _make_folder(path.parent)
    with suppress(FileExistsError), open(path, "xb", opener=_private) as file:
        _hand_over(file.fileno(), path)


def move_durably(source: Path, target: Path) -> None:
    source.replace(target)
    with opened_folder(target.parent) as folder:
        os.fsync(folder)


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[None]:
    """Make the file if need be, and be the one process that holds it, or raise BlockingIOError."""
    create_private(path)
    with path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def lock_within(file: BinaryIO | int, seconds: float) -> bool:
    """Lock an open file until it is closed. False if another process held it all that time."""
    deadline = time.monotonic() + seconds
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.005)


def _make_folder(path: Path) -> None:
    if not path.is_dir():
        _make_folder(path.parent)
        with suppress(FileExistsError):
            path.mkdir(mode=0o700)
            with opened_folder(path, os.O_NOFOLLOW) as folder:
                _hand_over(folder, path)


def _hand_over(descriptor: int, path: Path) -> None:
    """Give a file that root has made for `path` to the owner of its folder, or of the old file."""
    if os.geteuid() == 0:
        owners = (each.stat() for each in (path.parent, path) if each.exists())
        if owner := next((each for each in owners if each.st_uid != 0), None):
            with suppress(PermissionError):  # some file systems have one owner for everything
                os.fchown(descriptor, owner.st_uid, owner.st_gid)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


@contextmanager
def opened_folder(path: Path, flags: int = 0) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | flags)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
