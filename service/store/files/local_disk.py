"""Refuse an SQLite file on a network file system, where it would be corrupted."""

from pathlib import Path

import psutil

from service.refusals import Conflict

_SHARED_FILE_SYSTEMS = ("nfs", "cifs", "smb", "ceph", "gluster", "lustre", "gfs2", "ocfs2", "afs")


def check_on_local_disk(file: Path) -> None:
    kinds = {each.mountpoint: each.fstype for each in psutil.disk_partitions(all=True)}
    kind = kinds.get(max(filter(file.resolve().is_relative_to, kinds), key=len, default=""), "")
    if any(shared in kind for shared in _SHARED_FILE_SYSTEMS):
        raise Conflict(
            f"{file} is on a shared file system ({kind}), which corrupts SQLite. Give every process"
            " the same --database-url postgresql://…"
        )
