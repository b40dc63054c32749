"""Single values that Redis keeps beside the log, and the switch from the first release's layout."""

import msgspec

from service.adapters.redis.connection import Connection
from service.adapters.redis.keys import OWNER, PUBLISHED, keys_of, new_build
from service.adapters.redis.scripts import Script
from service.log.checkpoints import CheckpointSet

_UPGRADE = Script("upgrade")
_LAST_OLD_VIEW = f"ft:view:{keys_of(0).tag}:tree:cursor"  # every first-release store has it


def database_id(connection: Connection) -> str | None:
    """The id of the store's own database, once it has one."""
    stored = connection.call("GET", OWNER)
    return stored and str(stored.decode())


def claim_database(connection: Connection, wanted: str, replace: bool = False) -> bool:
    """False if the store has another database already."""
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


def has_first_layout(connection: Connection) -> bool:
    """Whether the first release made or last rebuilt this store, and may still be serving it."""
    size, indexed = connection.call("HMGET", keys_of(0).heads, "size", "indexed")
    return size is None and indexed is not None


def has_own_layout(connection: Connection) -> bool:
    """False for the first release's layout, and also where the indexes are wiped."""
    return bool(connection.call("HEXISTS", keys_of(0).heads, "size"))


def leave_first_layout(connection: Connection, shards: int) -> None:
    """Shut the first release's processes out, and delete the read models that it kept in Redis."""
    for keys in map(keys_of, range(shards)):
        connection.script(_UPGRADE, [keys.heads, keys.build], [new_build()])
    if connection.call("EXISTS", _LAST_OLD_VIEW):
        for found in connection.scan_keys("ft:view:*"):
            connection.run([("UNLINK", k) for k in found if k not in (PUBLISHED, _LAST_OLD_VIEW)])
        connection.call("UNLINK", _LAST_OLD_VIEW)
