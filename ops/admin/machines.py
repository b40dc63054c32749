"""Signs that a store runs on several machines, which cannot share an SQLite file."""

import socket
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import psutil
from redis import RedisError
from rq import Worker

from ops.errors import CouldNotRun
from service.adapters.redis.bookmarks import database_id, published_checkpoints
from service.adapters.redis.layout import has_first_layout
from service.app.casino import Casino
from service.refusals import Refusal
from service.settings import Settings
from workers.queue import connect_queue
from workers.worker import job_queue

_SHARED_FILE_SYSTEMS = ("nfs", "cifs", "smb", "ceph", "gluster", "lustre", "gfs2", "ocfs2", "afs")
_POSTGRESQL = "Give every process the same --database-url postgresql://…"


def refuse_shared_sqlite(casino: Casino) -> None:
    if reason := why_not_sqlite(casino):
        raise CouldNotRun(f"{reason}\nNothing was changed.")


def why_not_sqlite(casino: Casino) -> str | None:
    """Why this store must not keep its database in SQLite, and what to do instead."""
    file, redis = casino.database.file, casino.log.connection
    if file and (kind := _shared_file_system(file)):
        return f"{file} is on a shared file system ({kind}), which corrupts SQLite. {_POSTGRESQL}"
    undecided = not (casino.settings.database_url or database_id(redis)) and has_first_layout(redis)
    if undecided and (sign := next(_signs_of_others(casino), None)):
        return (
            f"This store seems to run on several machines: {sign}. {_POSTGRESQL} If there is"
            f" only this machine, say so with --database-url sqlite:///{file}"
        )
    return None


def _signs_of_others(casino: Casino) -> Iterator[str]:
    if published_checkpoints(casino.log.connection).items and not casino.log.watermarks.saved.items:
        yield "its checkpoints were signed in another data folder"
    for host in _worker_hosts(casino.settings) - {socket.gethostname()}:
        yield f"a worker runs on {host}"


def _worker_hosts(settings: Settings) -> set[str]:
    with suppress(Refusal, RedisError), closing(connect_queue(settings)) as redis:
        return {each.hostname for each in Worker.all(queue=job_queue(redis)) if each.hostname}
    return set()  # this process may have no right to the queue


def _shared_file_system(file: Path) -> str | None:
    path = file.resolve()
    kinds = {each.mountpoint: each.fstype for each in psutil.disk_partitions(all=True)}
    kind: str = kinds.get(max(filter(path.is_relative_to, kinds), key=len, default=""), "")
    return kind if any(shared in kind for shared in _SHARED_FILE_SYSTEMS) else None
