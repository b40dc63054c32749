"""Make a shard's Redis indexes and snapshots again from its events.

The shard is fenced first, so it takes no command and is not trimmed until it is whole. Every step
is a compare-and-set, so if two rebuilds overlap, the earlier one stops.
"""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap

from service.clock import Instant, unix_time
from service.domain.audit.soundness import NOTHING_FOLDED, Folded
from service.domain.events.records import Entry, read_entry
from service.domain.player.evolve import replay
from service.domain.player.state import Player
from service.log.envelope import HOUSE, Line, history_of, player_of
from service.store.redis.indexes import all_dropped, dropping, findable, fold
from service.store.redis.keys import KEY_SECONDS, OWNER, PUBLISHED, RESEND_SECONDS, keys_of
from service.store.redis.scripts import Command, Script, pack_writes
from service.store.redis.streams import Streams
from service.store.refusals import Contended

_STEP = Script("writes", "rebuild")
_PLAYERS_A_STEP = 500


class Reindex:
    """The constructor fences the shard: it refuses commands until some Reindex has `run` on it."""

    def __init__(self, streams: Streams, shard: int) -> None:
        self._connection, self._mac = streams.connection, streams.mac
        self._keys, self._build = keys_of(shard), ""
        self._players: dict[str, Player] = {}
        self._command = ""  # of the last event read
        self._step([("HSET", self._keys.heads, "length", -1)])

    def run(
        self,
        pages: Iterable[list[Line]],
        trimmed: int,
        now: Instant,
        start: Folded = NOTHING_FOLDED,
    ) -> None:
        """The shard's first `trimmed` events, which include those of `start`, count as dropped.

        `pages` run to its end. They may leave out events of `start` whose keys have expired.
        """
        self._wipe(trimmed)
        self._resume(start)
        size = start.size
        for page in pages:
            entries, size = list(starmap(read_entry, page)), page[-1][0]
            older = [entry for entry in entries if start.size < entry.position <= trimmed]
            self._step(
                [
                    *dropping(self._keys, self._mac, older),
                    *self._index(older, listed=False),
                    *self._index([e for e in entries if e.position > trimmed], listed=True),
                    *self._remember_keys(entries, unix_time(now)),
                ]
            )
        self._step([("HSET", self._keys.heads, "length", size), ("UNLINK", self._keys.adopted)])

    def _resume(self, start: Folded) -> None:
        keys, house = self._keys, list(starmap(read_entry, start.house_lines))
        self._step([*dropping(keys, self._mac, house), *self._index(house, listed=False)])
        for first in range(0, len(start.players), _PLAYERS_A_STEP):
            writes: list[Command] = []
            for player, position in start.players[first : first + _PLAYERS_A_STEP]:
                self._players[history_of(player.id)] = player
                writes += all_dropped(keys, self._mac, player, position)
            self._step(writes)

    def _wipe(self, trimmed: int) -> None:
        keys = self._keys
        marks = ("length", -1, "trimmed", trimmed)
        self._step([("UNLINK", keys.heads), ("HSET", keys.heads, *marks)])
        kept = (keys.heads, keys.build, OWNER, PUBLISHED)
        for found in self._connection.scan_keys(keys.derived):
            self._step([("UNLINK", key) for key in found if key not in kept])

    def _index(self, entries: list[Entry], listed: bool) -> Iterator[Command]:
        """The commands that index these events.

        They go in their history's lists only if `listed`.
        """
        keys, histories = self._keys, defaultdict(list)
        for entry in entries:
            histories[entry.record.history].append(entry)
        for history, own in histories.items():
            yield ("HSET", keys.heads, history, own[-1].hash)
            if listed:
                yield ("RPUSH", keys.positions(history), *(entry.position for entry in own))
            if history != HOUSE:
                player = self._players.get(history) or Player(player_of(history) or history)
                if not listed:
                    player, own = replay(player, own), []
                    yield from [findable(keys, player.id, h) for h in [player.open_hand] if h]
                self._players[history], writes = fold(keys, self._mac, player, own)
                yield from writes

    def _remember_keys(self, entries: list[Entry], now: float) -> Iterator[Command]:
        """A command that has no key counts too: its append may yet be sent again."""
        for record in (entry.record for entry in entries):
            first, self._command = record.command != self._command, record.command
            lasts = KEY_SECONDS if record.request else RESEND_SECONDS
            if not (first or record.request):
                continue
            if (left := round(unix_time(record.at) + lasts - now)) > 0:
                yield ("SET", self._keys.command(record.command), record.seq, "EX", left)

    def _step(self, writes: Sequence[Command]) -> None:
        names, build = [self._keys.build], secrets.token_hex(8)
        args = [self._build, build, *pack_writes(names, writes)]
        if not self._connection.script(_STEP, names, args):
            raise Contended(f"Another rebuild took over shard {self._keys.shard}.")
        self._build = build
