"""The faults that the verifier and the scrub have found in the live log. Each is kept once."""

from collections.abc import Iterable, Iterator

import msgspec

from service.adapters.log import PAGE, Log
from service.adapters.redis.keys import ShardKeys, keys_of
from service.adapters.redis.scripts import Command
from service.domain.audit.faults import Fault

Place = tuple[int, int]  # a shard, and how many of its findings come before

_decoder = msgspec.json.Decoder(Fault)


def recording(keys: ShardKeys, faults: Iterable[Fault]) -> list[Command]:
    """The writes that keep these findings."""
    return [("ZADD", _key(keys), f.position or 0, msgspec.json.encode(f)) for f in faults]


def is_recorded(log: Log, keys: ShardKeys, fault: Fault) -> bool:
    return log.connection.call("ZSCORE", _key(keys), msgspec.json.encode(fault)) is not None


def count_findings(log: Log) -> int:
    return sum(_counts(log))


def read_findings(log: Log) -> Iterator[Fault]:
    """By shard, and then by position."""
    return (fault for _, fault in findings_from(log, (0, 0)))


def findings_from(log: Log, start: Place) -> Iterator[tuple[Place, Fault]]:
    for shard, count in list(enumerate(_counts(log)))[start[0] :]:
        for first in range(start[1] if shard == start[0] else 0, count, PAGE):
            stored = log.connection.call("ZRANGE", _key(keys_of(shard)), first, first + PAGE - 1)
            for index, fault in enumerate(stored, first):
                yield (shard, index), _decoder.decode(fault)


def findings_at(log: Log, keys: ShardKeys, positions: Iterable[int]) -> list[Fault]:
    asks = [("ZRANGE", _key(keys), position, position, "BYSCORE") for position in positions]
    return [_decoder.decode(fault) for stored in log.connection.run(asks) for fault in stored]


def _counts(log: Log) -> list[int]:
    return log.connection.run([("ZCARD", _key(keys_of(shard))) for shard in range(log.shards)])


def _key(keys: ShardKeys) -> str:
    return keys.view("findings", "all")
