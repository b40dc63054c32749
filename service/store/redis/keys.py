"""The names of the store's Redis keys. All of one shard share a Redis Cluster hash tag.

`ft:log:` keys are the log. `ft:index:` keys are written with each append and trim, and can be
rebuilt. Users' text is never part of a key, but for a checked id.
"""

from functools import cache
from itertools import count

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from service.domain.events.house import MAX_SHARDS

KEY_SECONDS = 25 * 3600  # how long an idempotency key is remembered
RESEND_SECONDS = 60  # a command without one is remembered only to outlast a lost reply


class ShardKeys:
    def __init__(self, shard: int) -> None:
        self.shard = shard
        self.tag = f"{{{_hash_tag(shard)}}}"
        self.stream = f"ft:log:{self.tag}"
        self.derived = f"ft:*:{self.tag}:*"  # a glob that matches what `rebuild` makes again
        self.tags = f"ft:index:tags:{self.tag}"  # those of the events from before there were tags
        self.adopted = f"ft:index:adopted:{self.tag}"  # exists until an upgrade has reindexed
        self._index = f"ft:index:{self.tag}"
        self.heads = f"{self._index}:heads"  # history: its last hash; and the shard's `Marks`
        self.snapshots = f"{self._index}:snapshots"  # history: the player
        self.commitments = f"{self._index}:commitments"  # a commitment's start: "hand player"
        self.open_hands = f"{self._index}:open-hands"  # player, scored by the last move's time
        self.requests = f"{self._index}:bet-requests"  # player, scored by the request's deadline
        self.owed = f"{self._index}:owed"  # player, scored by when a credit or rollback fell due
        self.tries = f"{self._index}:tries"  # player, scored by the time of the next delivery
        # A list's key: how many items it lost to trimming. A history: its last trimmed position.
        self.dropped = f"{self._index}:dropped"
        self.house = f"{self._index}:house"  # the house's trimmed events, with their positions
        self.cleared = f"{self._index}:cleared"  # the last retirement whose seeds are all replaced
        self.build = f"{self._index}:build"  # names the last rebuild, or the one under way

    def positions(self, history: str) -> str:
        return f"{self._index}:positions:{history}"

    def hands(self, history: str) -> str:
        return f"{self._index}:hands:{history}"

    def transfers(self, history: str) -> str:
        return f"{self._index}:transfers:{history}"

    def command(self, command_id: str) -> str:
        return f"{self._index}:c:{command_id}"


@cache
def keys_of(shard: int) -> ShardKeys:
    return ShardKeys(shard)


def _hash_tag(shard: int) -> str:
    """A shard's Cluster hash tag. Reversing its bits spreads any number of shards evenly."""
    band = int(f"{shard:010b}"[::-1], 2)
    width = REDIS_CLUSTER_HASH_SLOTS // MAX_SHARDS
    tags = (f"{shard}.{attempt}" for attempt in count())
    return next(tag for tag in tags if key_slot(tag.encode()) // width == band)


OWNER = f"ft:index:{keys_of(0).tag}:database"  # the id of the store's own database
PUBLISHED = f"ft:view:{keys_of(0).tag}:notary:checkpoints"  # a copy of the latest checkpoints
