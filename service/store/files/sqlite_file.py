"""Refuse an SQLite file that would be corrupted if it were opened where it lies."""

import os
from pathlib import Path

import psutil

from service.refusals import Conflict

_SHARED_FILE_SYSTEMS = ("nfs", "cifs", "smb", "ceph", "gluster", "lustre", "gfs2", "ocfs2", "afs")
_WAL_FLAG_AT, _WAL_OFF = 18, b"\x01"  # in the file's header


def check_on_local_disk(file: Path) -> None:
    kinds = {each.mountpoint: each.fstype for each in psutil.disk_partitions(all=True)}
    kind = kinds.get(max(filter(file.resolve().is_relative_to, kinds), key=len, default=""), "")
    if any(shared in kind for shared in _SHARED_FILE_SYSTEMS):
        raise Conflict(
            f"{file} is on a shared file system ({kind}), which corrupts SQLite. Give every process"
            " the same --database-url postgresql://…"
        )


def check_no_foreign_wal(file: Path) -> None:
    """Refuse a lost database's -wal file, which SQLite would play into the backup in its place.

    A backup by `VACUUM INTO` is not in WAL mode, so no such file is its own. Call this before the
    process connects: closing the file drops every lock that SQLite has on it.
    """
    if file.exists() and (wal := Path(f"{file.resolve()}-wal")).exists():
        with file.open("rb") as database:
            if os.pread(database.fileno(), 1, _WAL_FLAG_AT) == _WAL_OFF:
                raise Conflict(f"{wal} is another database's, and would corrupt this one. Move it.")
