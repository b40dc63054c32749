"""The log in Redis streams: the only code that writes or reads an event."""

from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cached_property
from itertools import pairwise, starmap
from typing import Any

from service.adapters.files.checkpoint_folder import Watermark
from service.adapters.redis.connection import Connection
from service.adapters.redis.keys import ShardKeys, keys_of
from service.adapters.redis.scripts import Argument, Command, Script, pack_writes
from service.adapters.watermarks import Watermarks
from service.domain.events.house import StoreCreated
from service.domain.events.records import Entry, decode, read_entry
from service.log.envelope import HOUSE, CorruptLog, Head, Origin, shard_of
from service.log.receipts import Mark
from service.refusals import InvalidValue, Unavailable

KEY_SECONDS = 25 * 3600  # how long an idempotency key is remembered
RESEND_SECONDS = 60  # a command without one is remembered only to outlast a lost reply
PAGE = 1000

Line = tuple[int, bytes]  # a position, and the bytes stored there

_FLOOR = Script("floor")
_APPEND = Script("floor", "writes", "append")
_READ = Script("floor", "read")
_LOAD_LINES = Script("restore")
_LONGEST_COMMAND = 4


class NoStore(Unavailable):
    """This Redis holds no store."""


class IndexIncomplete(Unavailable):
    """A shard's indexes do not cover its log."""

    def __init__(self, shard: int) -> None:
        super().__init__(f"The indexes of shard {shard} are incomplete. Run `rebuild`.")


class LogBehind(Unavailable):
    """The log has lost events that were signed for or answered, whose seeds may be known."""

    def __init__(self, lost: str) -> None:
        super().__init__(
            f"The log is behind its checkpoints or answers: {lost}. Bring back the Redis that has"
            " it all, `restore` an export, or go on from here with `restore --adopt`."
        )


class Contended(Unavailable):
    """Other commands kept changing the same history."""


class IdempotencyKeyReused(InvalidValue):
    """The Idempotency-Key was used before, for another request."""


class Declined(Enum):
    """Why an append wrote nothing."""

    STALE = b"stale"  # the history has moved on
    REPEATED = b"repeated"  # the command's id or its reference is in the log already


class Log:
    def __init__(self, connection: Connection, watermarks: Watermarks) -> None:
        self.connection, self.watermarks = connection, watermarks

    @cached_property
    def shards(self) -> int:
        if signed := self.watermarks.saved.items:  # so that a log without its start can be examined
            return len(signed)
        lines = self.scan(0, 0, 1)
        if not lines:
            raise NoStore("This Redis holds no store. Run `init`, or `restore` an export.")
        created = decode(lines[0][1]).data
        if not isinstance(created, StoreCreated):
            raise CorruptLog("The log does not start with StoreCreated.")
        return created.shards

    def keys(self, history: str) -> ShardKeys:
        return keys_of(0 if history == HOUSE else shard_of(history, self.shards))

    def mark(self, history: str, head: Head, position: int) -> Mark:
        return Mark(history, head.seq, self.keys(history).shard, position, head.hash or "")

    def append(
        self,
        entries: Sequence[Entry],
        writes: Sequence[Command] = (),
        reference: str = "",
        transfers: int = 0,
    ) -> int | Declined:
        """Store one command's entries and `writes` atomically, and give the last position.

        `reference` must be new among the history's earlier `transfers`.
        """
        first = entries[0].record
        history, keys = first.history, self.keys(first.history)
        names = [
            *(keys.stream, keys.heads, keys.positions(history)),
            *(keys.command(first.command), keys.references(history)),
        ]
        args: list[Argument] = [
            *(history, first.prev or "", entries[-1].hash, reference, first.seq - 1, transfers),
            *(KEY_SECONDS if first.request else RESEND_SECONDS, len(entries)),
            *(entry.raw for entry in entries),
            *pack_writes(names, writes),
        ]
        reply = self._above(self.watermarks.of(keys.shard), _APPEND, names, args)
        if not isinstance(reply, int):
            return Declined(reply)
        self.watermarks.raise_to(keys.shard, reply, first.command)
        return reply

    def load(self, shard: int, after: int, lines: Sequence[bytes]) -> None:
        """Store events with no index, if the shard ends at `after`. Only for a fenced shard."""
        size = self.connection.script(_LOAD_LINES, [keys_of(shard).stream], [after, *lines])
        if size != after + len(lines):
            raise Contended(f"Something else is writing to shard {shard}.")

    def written_by(self, history: str, origin: Origin) -> list[Entry]:
        """What this command wrote on an earlier try, if anything."""
        seq = self.connection.call("GET", self.keys(history).command(origin.command))
        if seq is None:
            return []
        entries = []
        for entry in self.follow(history, int(seq) - 1, _LONGEST_COMMAND):
            if entry.record.command != origin.command:
                break
            entries.append(entry)
            self.watermarks.raise_to(self.keys(history).shard, entry.position, origin.command)
        if entries and entries[0].record.request != origin.request:
            raise IdempotencyKeyReused("This key went with another request. Use a new key.")
        return entries

    def read(self, history: str, seqs: Sequence[int]) -> list[Entry]:
        """These events of a history."""
        entries = [read_entry(*line) for line in self.lines(history, [(n, n) for n in seqs])]
        if len(entries) != len(seqs):
            raise IndexIncomplete(self.keys(history).shard)
        return entries

    def follow(self, history: str, after: int = 0, page: int = PAGE) -> Iterator[Entry]:
        """A history's events after the seq `after`, to its end."""
        while True:
            lines = self.lines(history, [(after + 1, after + page)])
            yield from starmap(read_entry, lines)
            if len(lines) < page:
                return
            after += page

    def lines(self, history: str, spans: Sequence[tuple[int, int]]) -> list[Line]:
        """A history's stored bytes, from the first to the last seq of each span."""
        keys = self.keys(history)
        names = [keys.stream, keys.heads, keys.positions(history)]
        args = [seq for span in spans for seq in span]
        positions = list(map(int, self.consult(keys.shard, _READ, names, args).split()))
        # Not in the script: an event takes Redis six times as long on its way through Lua.
        runs = self.connection.run([("XRANGE", keys.stream, *run) for run in _runs(positions)])
        found = [fields[1] for run in runs for _, fields in run]
        if len(found) != len(positions):
            raise CorruptLog(f"An event of {history} is missing from shard {keys.shard}.")
        return list(zip(positions, found, strict=True))

    def scan(self, shard: int, after: int, count: int = PAGE) -> list[Line]:
        """A shard's stored bytes after the position `after`. This needs no index."""
        stream = keys_of(shard).stream
        return _lines(self.connection.call("XRANGE", stream, after + 1, "+", "COUNT", count))

    def pages(self, shard: int) -> Iterator[list[Line]]:
        """A whole shard."""
        lines = self.scan(shard, 0)
        while lines:
            yield lines
            lines = self.scan(shard, lines[-1][0])

    def export(self, shard: int, after: int, count: int) -> bytes:
        """The next `count` positions, a line each. Damage never shifts the lines that follow."""
        found = dict(self.scan(shard, after, count))
        last = min(max(found, default=after), after + count)
        lines = (found.get(n, b"") for n in range(after + 1, last + 1))
        return b"".join(line.replace(b"\n", b"\0") + b"\n" for line in lines)

    def at(self, places: Sequence[tuple[int, int]]) -> list[bytes | None]:
        """The stored bytes at each shard and position, in one round trip."""
        asks = [("XRANGE", keys_of(shard).stream, position, position) for shard, position in places]
        return [_lines(found)[0][1] if found else None for found in self.connection.run(asks)]

    def sizes(self, shards: int = 0) -> list[int]:
        """Each shard's last position. Only an empty Redis needs to be told how many `shards`."""
        streams = [keys_of(shard).stream for shard in range(shards or self.shards)]
        tails = self.connection.run([("XREVRANGE", key, "+", "-", "COUNT", 1) for key in streams])
        return [_lines(tail)[0][0] if tail else 0 for tail in tails]

    def consult(
        self, shard: int, script: Script, keys: Sequence[str], args: Sequence[Argument]
    ) -> Any:
        """Run a script that reads, and starts with floor.lua. Its first key is the stream."""
        return self._above(Watermark(shard, self.watermarks.of(shard).position), script, keys, args)

    def lacking(self) -> list[Watermark]:
        """The events that the log is known to have had, and has not."""
        watermarks = [self.watermarks.of(shard) for shard in range(self.shards)]  # before the sizes
        pairs = zip(watermarks, self.sizes(), strict=True)
        short = [floor for floor, size in pairs if size < floor.position]
        for floor in short:
            self.watermarks.report(floor)
        return short or [
            watermark for watermark in self.watermarks.missing if self._lacks(watermark)
        ]

    def check_not_behind(self) -> None:
        for watermark in self.lacking():
            raise _behind(watermark)

    def _above(
        self, floor: Watermark, script: Script, keys: Sequence[str], args: Sequence[Argument]
    ) -> Any:
        """While any shard is behind, none serves: what was lost may be a key's retirement."""
        for watermark in filter(self._lacks, self.watermarks.missing):
            raise _behind(watermark)
        reply = self.connection.script(script, keys, [floor.position, floor.command, *args])
        if reply == b"behind":
            self.watermarks.report(self.watermarks.of(floor.shard))
            raise _behind(floor)
        if reply == b"incomplete":
            raise IndexIncomplete(floor.shard)
        return reply

    def _lacks(self, watermark: Watermark) -> bool:
        stream = keys_of(watermark.shard).stream
        return bool(
            self.connection.script(_FLOOR, [stream], [watermark.position, watermark.command])
        )


def _behind(watermark: Watermark) -> LogBehind:
    return LogBehind(f"shard {watermark.shard} has lost its event {watermark.position}")


def _runs(positions: list[int]) -> Iterator[tuple[int, int]]:
    """The first and last of each run of neighbours."""
    ends = [n for n, (one, other) in enumerate(pairwise(positions), 1) if other != one + 1]
    for start, end in pairwise([0, *ends, len(positions)] if positions else []):
        yield positions[start], positions[end - 1]


def _lines(entries: list[Any]) -> list[Line]:
    return [(int(entry_id.partition(b"-")[0]), fields[1]) for entry_id, fields in entries]
