"""A disk with no room and one with no delay, without the right to mount either."""

import resource
import shutil
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_MEMORY, _ROOM_BYTES = Path("/dev/shm"), 4 * 2**30


@contextmanager
def temporary_folder(in_memory=True):
    """In memory if there is room, so that a server that syncs every write does not wait."""
    has_room = _MEMORY.exists() and shutil.disk_usage(_MEMORY).free > _ROOM_BYTES
    place = _MEMORY if in_memory and has_room else None
    with TemporaryDirectory(prefix="fortunes-tower-", dir=place) as folder:
        yield Path(folder)


@contextmanager
def full_disk():
    """Every write to a file by this process fails, while making and renaming files still works."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
