"""Single values that Redis keeps beside the log."""

import msgspec

from service.log.checkpoints import CheckpointSet
from service.store.redis.connection import Connection
from service.store.redis.keys import OWNER, PUBLISHED, keys_of

# This is not among a shard's keys, which `rebuild` deletes.
SETTINGS = f"ft:index:settings:{keys_of(0).tag}"


def settings_record(connection: Connection) -> bytes | None:
    record: bytes | None = connection.call("MGET", SETTINGS)[0]  # GET would fail on another type
    return record


def database_id(connection: Connection) -> str | None:
    """The id of the store's own database, once it has one."""
    stored = connection.call("GET", OWNER)
    return stored and str(stored.decode())


def claim_database(connection: Connection, wanted: str, replace: bool = False) -> bool:
    """Record the store's database. The result is False if it has another one already."""
    connection.call("SET", OWNER, wanted, *([] if replace else ["NX"]))
    return database_id(connection) == wanted


def published_checkpoints(connection: Connection) -> CheckpointSet:
    try:
        return msgspec.json.decode(connection.call("GET", PUBLISHED) or b"{}", type=CheckpointSet)
    except ValueError:
        return CheckpointSet()


def publish_checkpoints(connection: Connection, checkpoints: CheckpointSet) -> None:
    connection.call("SET", PUBLISHED, msgspec.json.encode(checkpoints))


def shards_to_clear(connection: Connection, shards: int, retirement: str) -> list[int]:
    """The shards that may still have players whose seeds this retirement has ended."""
    cleared = connection.run([("GET", keys_of(shard).cleared) for shard in range(shards)])
    return [shard for shard, last in enumerate(cleared) if last != retirement.encode()]


def note_cleared(connection: Connection, shard: int, retirement: str) -> None:
    connection.call("SET", keys_of(shard).cleared, retirement)
