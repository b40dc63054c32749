"""Make a shard's indexes and snapshots again from its events, and discard its readers' results.

It is safe beside a running API and workers: the shard is fenced first, so it takes no command and
no reader's batch until it is whole. Every step is a compare-and-set, so of two rebuilds one stops.
"""

import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, starmap

from service.adapters.log import KEY_SECONDS, Contended, Log
from service.adapters.redis.indexes import fold
from service.adapters.redis.keys import keys_of
from service.adapters.redis.scripts import Command, Script, pack_writes
from service.clock import Instant, unix_time
from service.domain.audit.soundness import replay_shard
from service.domain.events.records import Entry, read_entry
from service.domain.player.state import Player
from service.log.envelope import HOUSE, CorruptLog, player_of
from service.projections.runner import REBUILDING

_STEP = Script("writes", "rebuild")


def rebuild_indexes(log: Log, now: Instant, shards: Sequence[int] = ()) -> list[CorruptLog]:
    """Rebuild these shards, or all. One that is damaged is left as it is, and its fault given."""
    damage = []
    for shard in shards or range(log.shards):
        try:
            replay_shard(chain.from_iterable(log.pages(shard)), shard, log.shards)
        except CorruptLog as error:
            damage.append(error)
        else:
            Rebuild(log, shard).run(now)
    return damage


class Rebuild:
    """Making one fences the shard, until this or a later one has run."""

    def __init__(self, log: Log, shard: int) -> None:
        self._log, self._keys, self._build = log, keys_of(shard), b""
        self._players: dict[str, Player] = {}
        heads = self._keys.heads
        self._step([("UNLINK", heads), ("HSET", heads, "indexed", -1)])

    def run(self, now: Instant) -> None:
        self._wipe()
        size = 0
        for page in self._log.pages(self._keys.shard):
            histories = defaultdict(list)
            for entry in starmap(read_entry, page):
                histories[entry.record.history].append(entry)
            writes = (self._index(*history, unix_time(now)) for history in histories.items())
            self._step(list(chain.from_iterable(writes)))
            size = page[-1][0]
        heads = self._keys.heads
        self._step([("HSET", heads, "indexed", size) if size else ("UNLINK", heads)], done=True)

    def _wipe(self) -> None:
        keys = self._keys
        for found in self._log.connection.scan_keys(keys.derived):
            self._step([("UNLINK", key) for key in found if key not in (keys.heads, keys.build)])

    def _index(self, history: str, entries: list[Entry], now: float) -> Iterator[Command]:
        keys = self._keys
        yield ("RPUSH", keys.positions(history), *(entry.position for entry in entries))
        yield ("HSET", keys.heads, history, entries[-1].hash)
        for record in (entry.record for entry in entries if entry.record.request):
            if (seconds := round(unix_time(record.at) + KEY_SECONDS - now)) > 0:
                yield ("SET", keys.command(record.command), record.seq, "EX", seconds)
        if history != HOUSE:
            player = self._players.get(history) or Player(player_of(history) or history)
            self._players[history], writes = fold(keys, player, entries)
            yield from writes

    def _step(self, writes: Sequence[Command], done: bool = False) -> None:
        names = [self._keys.build]
        build = (b"" if done else REBUILDING) + secrets.token_hex(8).encode()
        args = [self._build, build, *pack_writes(names, writes)]
        if not self._log.connection.script(_STEP, names, args):
            raise Contended(f"Another rebuild took over shard {self._keys.shard}.")
        self._build = build
