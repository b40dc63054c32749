"""One key that tells both the time by Redis's clock, and when the casino was last in use.

Not every Redis user may run TIME. The key expires at a fixed, distant moment instead, so the time
that it has left to live gives Redis's clock. It may be deleted: the log then tells the last use.
"""

from service.clock import Instant
from service.store.redis.connection import Connection
from service.store.redis.keys import keys_of

_KEY = f"ft:index:clock:{keys_of(0).tag}"
_EXPIRES_AT = 253_402_300_800_000  # in milliseconds: the start of the year 10000


def read_clock_key(connection: Connection) -> tuple[float | None, Instant | None]:
    """The Unix time by Redis's clock, and the last use. Both are None while there is no key."""
    left, last_use = connection.run([("PTTL", _KEY), ("GET", _KEY)])
    redis_time = (_EXPIRES_AT - left) / 1000 if left > 0 else None
    return redis_time, last_use.decode() if last_use else None


def create_clock_key(connection: Connection) -> None:
    connection.run([("SET", _KEY, "", "NX"), ("PEXPIREAT", _KEY, _EXPIRES_AT)])


def record_use(connection: Connection, at: Instant) -> None:
    connection.call("SET", _KEY, at, "PXAT", _EXPIRES_AT)
