"""Tell the first release's layout of Redis from today's, and switch from one to the other."""

from service.adapters.redis.connection import Connection
from service.adapters.redis.keys import PUBLISHED, keys_of, new_build
from service.adapters.redis.scripts import Script

_UPGRADE = Script("upgrade")
_LAST_OLD_VIEW = f"ft:view:{keys_of(0).tag}:tree:cursor"  # every first-release store has it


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
