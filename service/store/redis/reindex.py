"""Make a shard's Redis indexes and snapshots again from its events.

The shard is fenced first, so it takes no command and is not trimmed until it is whole. Every step
is a compare-and-set, so if two rebuilds overlap, the earlier one stops.
"""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap

from service.clock import Instant, unix_time
from service.domain.audit.soundness import Folded
from service.domain.events.records import Entry, read_entry
from service.domain.player.state import Player
from service.log.envelope import HOUSE, Line, history_of, player_of
from service.store.redis.indexes import all_dropped, dropping, fold
from service.store.redis.keys import KEY_SECONDS, OWNER, PUBLISHED, RESEND_SECONDS, keys_of
from service.store.redis.scripts import Command, Script, pack_writes
from service.store.redis.streams import Streams
from service.store.refusals import Contended

_STEP = Script("writes", "rebuild")
_PLAYERS_A_STEP = 500


class Reindex:
    """Rebuilds a shard's indexes. From its creation until a `run` ends, the shard is fenced."""

    def __init__(self, streams: Streams, shard: int) -> None:
        self.shard, self._streams, self._connection = shard, streams, streams.connection
        self._keys, self._build = keys_of(shard), ""
        self._command = ""  # of the last event read
        self._step([("HSET", self._keys.heads, "length", -1)])

    def run(self, past: Folded, pages: Iterable[list[Line]], now: Instant) -> None:
        """Index the events after `past`, whose own events count as trimmed.

        `pages` run to the shard's end. They may leave out events of `past` whose keys have expired.
        """
        self._wipe(past.size)
        self._resume(past)
        players, size = {history_of(player.id): player for player, _ in past.players}, past.size
        for page in pages:
            entries, size = list(starmap(read_entry, page)), page[-1][0]
            recent = [entry for entry in entries if entry.position > past.size]
            self._step([*self._index(recent, players), *self._remember(entries, unix_time(now))])
        self._step([("HSET", self._keys.heads, "length", size), ("UNLINK", self._keys.adopted)])

    def _wipe(self, trimmed: int) -> None:
        keys = self._keys
        marks = ("length", -1, "trimmed", trimmed)
        self._step([("UNLINK", keys.heads), ("HSET", keys.heads, *marks)])
        kept = (keys.heads, keys.build, OWNER, PUBLISHED)
        for found in self._connection.scan_keys(keys.derived):
            self._step([("UNLINK", key) for key in found if key not in kept])

    def _resume(self, past: Folded) -> None:
        keys, mac = self._keys, self._streams.mac
        if house := list(starmap(read_entry, past.house_lines)):
            self._step([*dropping(keys, mac, house), ("HSET", keys.heads, HOUSE, house[-1].hash)])
        for first in range(0, len(past.players), _PLAYERS_A_STEP):
            players = past.players[first : first + _PLAYERS_A_STEP]
            self._step([write for each in players for write in all_dropped(keys, mac, *each)])

    def _index(self, entries: list[Entry], players: dict[str, Player]) -> Iterator[Command]:
        keys, histories = self._keys, defaultdict(list)
        for entry in entries:
            histories[entry.record.history].append(entry)
        for history, own in histories.items():
            yield ("HSET", keys.heads, history, own[-1].hash)
            yield ("RPUSH", keys.positions(history), *(entry.position for entry in own))
            if history != HOUSE:
                player = players.get(history) or Player(player_of(history) or history)
                players[history], writes = fold(self._streams, keys, player, own)
                yield from writes

    def _remember(self, entries: list[Entry], now: float) -> Iterator[Command]:
        """Remember each command. One that has no key counts too: it may yet be sent again."""
        for record in (entry.record for entry in entries):
            first, self._command = record.command != self._command, record.command
            lasts = KEY_SECONDS if record.request else RESEND_SECONDS
            if (first or record.request) and (
                left := round(unix_time(record.at) + lasts - now)
            ) > 0:
                yield ("SET", self._keys.command(record.command), record.seq, "EX", left)

    def _step(self, writes: Sequence[Command]) -> None:
        names, build = [self._keys.build], secrets.token_hex(8)
        args = [self._build, build, *pack_writes(names, writes)]
        if not self._connection.script(_STEP, names, args):
            raise Contended(f"Another rebuild took over shard {self.shard}.")
        self._build = build
