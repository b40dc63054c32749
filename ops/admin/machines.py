"""Refuse an SQLite file on a network file system, where it would be corrupted."""

from pathlib import Path

import psutil

from ops.errors import CouldNotRun
from service.casino import Casino

_SHARED_FILE_SYSTEMS = ("nfs", "cifs", "smb", "ceph", "gluster", "lustre", "gfs2", "ocfs2", "afs")
_POSTGRESQL = "Give every process the same --database-url postgresql://…"


def refuse_shared_sqlite(casino: Casino) -> None:
    if reason := why_not_sqlite(casino):
        raise CouldNotRun(f"{reason}\nNothing was changed.")


def why_not_sqlite(casino: Casino) -> str | None:
    """Why this store must not keep its database in SQLite, and what to do instead."""
    file = casino.database.file
    if file and (kind := _shared_file_system(file)):
        return f"{file} is on a shared file system ({kind}), which corrupts SQLite. {_POSTGRESQL}"
    return None


def _shared_file_system(file: Path) -> str | None:
    path = file.resolve()
    kinds = {each.mountpoint: each.fstype for each in psutil.disk_partitions(all=True)}
    kind: str = kinds.get(max(filter(path.is_relative_to, kinds), key=len, default=""), "")
    return kind if any(shared in kind for shared in _SHARED_FILE_SYSTEMS) else None
