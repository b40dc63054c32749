"""Test whether Redis would accept a write, without writing anything."""

from service.store.redis.connection import Connection
from service.store.redis.keys import keys_of


def check_writable(connection: Connection, shards: int) -> None:
    """Raise StoreUnavailable if a shard's server is out of memory, read-only or unable to save.

    Redis judges that before it runs a command. `XX` then sets nothing, as the key never exists.
    """
    connection.run([("SET", f"ft:barrier:{keys_of(n).tag}", "", "XX") for n in range(shards)])
