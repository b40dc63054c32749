"""Redis's copy of the shared settings, which is the one that running processes follow."""

from service.store.redis.connection import Connection
from service.store.redis.keys import keys_of

KEY = f"ft:index:settings:{keys_of(0).tag}"  # not among a shard's keys, which `rebuild` deletes


def read_record(connection: Connection) -> bytes | None:
    record: bytes | None = connection.call("MGET", KEY)[0]  # GET would fail on another type
    return record


def save_record(connection: Connection, record: bytes) -> None:
    connection.call("SET", KEY, record)
