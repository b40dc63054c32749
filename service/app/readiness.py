"""Whether this process can serve commands: every shard takes writes, and the clock is right."""

from service.adapters.log import IndexIncomplete, Log
from service.adapters.redis.keys import keys_of
from service.adapters.redis.probes import check_writable
from service.app.casino import Casino

MAX_DRIFT_SECONDS = 2  # a server leaves its load balancer well before it has to refuse commands


def check_ready(casino: Casino) -> None:
    casino.vault.signer(casino.house.refresh().latest)
    casino.log.check_not_behind()
    _check_indexes(casino.log)
    check_writable(casino.log.connection, casino.log.shards)
    casino.clock_guard.measure().check(MAX_DRIFT_SECONDS)


def _check_indexes(log: Log) -> None:
    shards = [keys_of(shard) for shard in range(log.shards)]
    sizes = log.sizes()  # first: an append in between can then only raise the indexes' mark
    marks = log.connection.run([("HGET", keys.heads, "indexed") for keys in shards])
    for keys, size, indexed in zip(shards, sizes, marks, strict=True):
        if int(indexed or 0) < size:
            raise IndexIncomplete(keys.shard)
