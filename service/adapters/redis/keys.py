"""The name of every Redis key. All of one shard share a Redis Cluster hash tag.

`ft:log:` keys are the truth. `ft:index:` keys are written with each append, and `ft:view:` keys by
the log's readers; both can be rebuilt. Users' text is never part of a key, but for a checked id.
"""

from functools import cache
from itertools import count

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from service.domain.events.house import MAX_SHARDS


class ShardKeys:
    def __init__(self, shard: int) -> None:
        self.shard = shard
        self.tag = f"{{{_hash_tag(shard)}}}"
        self.stream = f"ft:log:{self.tag}"
        self.derived = f"ft:*:{self.tag}:*"  # a glob that matches all but the stream
        self._index = f"ft:index:{self.tag}"
        self.heads = f"{self._index}:heads"  # history: hash, and "indexed": the size covered
        self.snapshots = f"{self._index}:snapshots"  # history: the player
        self.commitments = f"{self._index}:commitments"  # a commitment's start: "hand player"
        self.open_hands = f"{self._index}:open-hands"  # player, scored by the last move's time
        self.build = f"{self._index}:build"  # names the last rebuild, or the one under way

    def positions(self, history: str) -> str:
        return f"{self._index}:positions:{history}"

    def hands(self, history: str) -> str:
        return f"{self._index}:hands:{history}"

    def transfers(self, history: str) -> str:
        return f"{self._index}:transfers:{history}"

    def references(self, history: str) -> str:
        return f"{self._index}:references:{history}"

    def command(self, command_id: str) -> str:
        return f"{self._index}:c:{command_id}"

    def view(self, reader: str, name: str) -> str:
        return f"ft:view:{self.tag}:{reader}:{name}"


@cache
def keys_of(shard: int) -> ShardKeys:
    return ShardKeys(shard)


def _hash_tag(shard: int) -> str:
    """Reversing a shard's bits spreads the first n shards evenly over the slots, whatever n is."""
    band = int(f"{shard:010b}"[::-1], 2)
    width = REDIS_CLUSTER_HASH_SLOTS // MAX_SHARDS
    tags = (f"{shard}.{attempt}" for attempt in count())
    return next(tag for tag in tags if key_slot(tag.encode()) // width == band)
