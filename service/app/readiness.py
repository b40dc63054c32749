"""Whether this process can serve commands: every shard answers, is indexed, and agrees on the time.

Events carry the API's clock, so one that has drifted would put hands on the wrong day.
"""

import time

from service.adapters.log import IndexIncomplete, Log
from service.adapters.redis.keys import keys_of
from service.adapters.redis.probes import check_writable
from service.adapters.redis.scripts import Script
from service.app.casino import Casino
from service.refusals import Unavailable

MAX_DRIFT_SECONDS = 2

_TIME = Script("time")


class ClockDrift(Unavailable):
    """This server's clock has drifted from the store's."""


def check_ready(casino: Casino) -> None:
    casino.vault.signer(casino.house.refresh().latest)
    casino.log.check_not_behind()
    _check_indexes(casino.log)
    check_writable(casino.log.connection, casino.log.shards)
    if abs(drift := clock_drift(casino.log)) > MAX_DRIFT_SECONDS:
        way = "ahead of" if drift > 0 else "behind"
        raise ClockDrift(
            f"This server's clock is {abs(drift):.1f} s {way} Redis's, and may differ by"
            f" {MAX_DRIFT_SECONDS} s. Synchronise both with NTP."
        )


def clock_drift(log: Log) -> float:
    """The least that our clock can be ahead of Redis's, or behind it. A slow reply is no drift."""
    asked = time.time()
    seconds, micros = log.connection.script(_TIME, [keys_of(0).stream], [])
    answered, theirs = time.time(), int(seconds) + int(micros) / 1e6
    return min(max(theirs, asked), answered) - theirs


def _check_indexes(log: Log) -> None:
    shards = [keys_of(shard) for shard in range(log.shards)]
    sizes = log.sizes()  # first: an append in between can then only raise the indexes' mark
    marks = log.connection.run([("HGET", keys.heads, "indexed") for keys in shards])
    for keys, size, indexed in zip(shards, sizes, marks, strict=True):
        if int(indexed or 0) < size:
            raise IndexIncomplete(keys.shard)
