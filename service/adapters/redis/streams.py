"""The log's recent end: a Redis stream for each shard. An entry's id is its event's position."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, pairwise
from typing import Any

from msgspec import Struct

from service.adapters.redis.connection import Connection, StoreUnavailable, is_forbidden
from service.adapters.redis.keys import ShardKeys, keys_of
from service.adapters.redis.scripts import Argument, Command, Script, pack_writes
from service.adapters.refusals import Contended, IndexIncomplete, LogBehind
from service.adapters.watermarks import Watermarks
from service.log.checkpoints import Watermark
from service.log.envelope import Line

_WATERMARK = Script("watermark")
_RECENT = Script("watermark", "marks", "recent")
_TRIM = Script("watermark", "marks", "writes", "trim")
_LOAD = Script("load")
_DISCARD = Script("discard")
_MOST_DISCARDED = 1000
_EMPTIED = b"0-1"  # the last id of a stream that `discard` left empty. Redis allows none lower.
_ID_TAKEN = "equal or smaller than the target stream top item"


class Marks(Struct, frozen=True):
    """A shard's indexes reach the position `size`. Its first `trimmed` events have left Redis.

    `size` is -1 during a rebuild, and 0 if the indexes were deleted.
    """

    size: int
    trimmed: int


class Streams:
    def __init__(self, connection: Connection, watermarks: Watermarks) -> None:
        self._connection, self._watermarks = connection, watermarks

    def between(self, shard: int, first: int, last: int) -> list[Line]:
        """Those of the positions `first` to `last` that Redis has."""
        return _lines(self._connection.call("XRANGE", keys_of(shard).stream, first, last))

    def at(self, places: Sequence[tuple[int, int]]) -> dict[tuple[int, int], bytes]:
        """The event at each shard and position that Redis has, in one round trip."""
        runs = list(_runs(places))
        asks = [("XRANGE", keys_of(shard).stream, first, last) for shard, first, last in runs]
        found = zip(runs, self._connection.run(asks), strict=True)
        return {(run[0], position): raw for run, reply in found for position, raw in _lines(reply)}

    def first_position(self, shard: int) -> int:
        """0 if the stream is empty."""
        return _id(self._connection.call("XRANGE", keys_of(shard).stream, "-", "+", "COUNT", 1))[0]

    def last_ids(self, shards: Iterable[int]) -> list[tuple[int, int]]:
        """An event's id is its position and 0. An empty stream's is (0, 0)."""
        asks = [("XREVRANGE", keys_of(shard).stream, "+", "-", "COUNT", 1) for shard in shards]
        return [_id(reply) for reply in self._connection.run(asks)]

    def highest_ids(self, shards: Iterable[int]) -> list[tuple[int, int]]:
        """As `last_ids`, but a deleted entry counts too: no event can be added below its id."""
        streams = [keys_of(shard).stream for shard in shards]
        existing = list(compress(streams, self._connection.run([("EXISTS", s) for s in streams])))
        replies = self._connection.run([("XINFO", "STREAM", stream) for stream in existing])
        ids = (info[info.index(b"last-generated-id") + 1] for info in replies)
        found = {s: _parsed(it) for s, it in zip(existing, ids, strict=True) if it != _EMPTIED}
        return [found.get(stream, (0, 0)) for stream in streams]

    def last_positions(self, shards: Iterable[int]) -> list[int]:
        return [position for position, _ in self.last_ids(shards)]

    def marks(self, shards: Iterable[int]) -> list[Marks]:
        asks = [("HMGET", keys_of(shard).heads, "size", "indexed", "trimmed") for shard in shards]
        return [
            Marks(int(size or indexed or 0), int(trimmed or 0))
            for size, indexed, trimmed in self._connection.run(asks)
        ]

    def entries_after(self, shard: int, position: int) -> dict[str, list[bytes]]:
        """The fields of the next stream entries after `position`, by id. They may be no events.

        If all were deleted, the last one's id is still given, with no fields.
        """
        (highest,) = self.highest_ids([shard])
        stream, after = keys_of(shard).stream, f"({position}-0"
        found = self._connection.call("XRANGE", stream, after, "+", "COUNT", _MOST_DISCARDED)
        if not found and highest > (position, 0):
            return {"{}-{}".format(*highest): []}
        return {entry_id.decode(): fields for entry_id, fields in found}

    def discard(self, shard: int, size: int, entry_ids: Iterable[str]) -> None:
        """Delete these entries, which follow the position `size`. Only Redis's admin user may."""
        keys = keys_of(shard)
        try:
            self._connection.script(_DISCARD, [keys.stream, keys.heads], [size, *entry_ids])
        except StoreUnavailable as error:
            if is_forbidden(error.__cause__):  # the usual advice, to grant the right, is wrong here
                raise StoreUnavailable(
                    "This Redis user may not delete from the log, and should not. Give the"
                    " --redis-url of Redis's admin user."
                ) from error
            raise

    def load(self, shard: int, after: int, lines: Sequence[bytes]) -> None:
        """Store events with no index, if the stream ends at `after` or is empty. For a restore."""
        size = self._connection.script(_LOAD, [keys_of(shard).stream], [after, *lines])
        if size != after + len(lines):
            raise Contended(f"Something else is writing to shard {shard}.")

    def builds(self, shards: Sequence[int]) -> dict[int, bytes]:
        """For each shard, a value that every rebuild and restore of it changes."""
        found = self._connection.run([("GET", keys_of(shard).build) for shard in shards])
        return {shard: build or b"" for shard, build in zip(shards, found, strict=True)}

    def trim(self, shard: int, build: bytes, after: int, last: int, writes: list[Command]) -> bool:
        """Drop the positions `after` + 1 to `last`, with the `writes` that drop their indexes."""
        keys = keys_of(shard)
        names = [keys.stream, keys.heads, keys.build]
        args = [build, after, last, *pack_writes(names, writes)]
        return bool(self.write(shard, _TRIM, names, args))

    def recent(
        self, shard: int, key: str, spans: Iterable[tuple[int, int]]
    ) -> tuple[int, list[bytes]]:
        """How many items a history's list has dropped, and what it still has of these spans."""
        keys = keys_of(shard)
        names = [keys.stream, keys.heads, key, keys.dropped]
        dropped, *items = self.read(shard, _RECENT, names, [n for span in spans for n in span])
        return dropped, items

    def read(self, shard: int, script: Script, keys: list[str], args: Sequence[Argument]) -> Any:
        """Run a script that starts with watermark.lua, if the stream is as long as it must be."""
        return self._run(Watermark(shard, self._watermarks.of(shard).position), script, keys, args)

    def write(self, shard: int, script: Script, keys: list[str], args: Sequence[Argument]) -> Any:
        """As `read`, but the event at the watermark must also be the one that this process saw."""
        return self._run(self._watermarks.of(shard), script, keys, args)

    def lacks(self, watermark: Watermark) -> bool:
        stream, args = keys_of(watermark.shard).stream, (watermark.position, watermark.command)
        return bool(self._connection.script(_WATERMARK, [stream], args))

    def _run(
        self, watermark: Watermark, script: Script, keys: list[str], args: Sequence[Argument]
    ) -> Any:
        """While any shard is behind, every shard refuses: a key's retirement may have been lost."""
        for missing in filter(self.lacks, self._watermarks.missing):
            raise lost(missing)
        shard = watermark.shard
        try:
            reply = self._connection.script(
                script, keys, [watermark.position, watermark.command, *args]
            )
        except StoreUnavailable as error:
            if _ID_TAKEN in str(error):  # by a foreign entry that has been deleted
                raise self.incomplete(shard) from error
            raise
        if reply == b"behind":
            self._watermarks.report(self._watermarks.of(shard))
            raise lost(watermark)
        if reply == b"incomplete":
            raise self.incomplete(shard)
        return reply

    def incomplete(self, shard: int) -> IndexIncomplete:
        """The refusal for a shard whose indexes fall short. It names any foreign entry."""
        (marks,) = self.marks([shard])
        for entry_id in self.entries_after(shard, marks.size) if marks.size > 0 else ():
            return IndexIncomplete(
                shard,
                f"No command of this server added the entry {entry_id} of {keys_of(shard).stream}."
                " Run `rebuild`: it takes the entry in if that is a sound event, and otherwise"
                " says how to remove it.",
            )
        return IndexIncomplete(shard)


def read_indexes(connection: Connection, keys: ShardKeys, *asks: Command) -> list[Any]:
    return read_shards_indexes(connection, [keys], asks)


def read_shards_indexes(
    connection: Connection, shards: Sequence[ShardKeys], asks: Sequence[Command]
) -> list[Any]:
    """Refuses during a rebuild, when what an index lacks may well be in the log."""
    replies = connection.run([*asks, *(("HGET", keys.heads, "size") for keys in shards)])
    for keys, size in zip(shards, replies[len(asks) :], strict=True):
        if size == b"-1":
            raise IndexIncomplete(keys.shard)
    return replies[: len(asks)]


def lost(watermark: Watermark) -> LogBehind:
    return LogBehind(f"shard {watermark.shard} has lost its event {watermark.position}")


def _runs(places: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int, int]]:
    """The shard, and the first and last position, of each run of neighbours."""
    ends = [n for n, (a, b) in enumerate(pairwise(places), 1) if b != (a[0], a[1] + 1)]
    for start, end in pairwise([0, *ends, len(places)] if places else []):
        yield *places[start], places[end - 1][1]


def _lines(entries: list[Any]) -> list[Line]:
    """Entries whose id is not `position-0` are left out: this server did not write them."""
    return [(int(name[:-2]), fields[1]) for name, fields in entries if name.endswith(b"-0")]


def _id(entries: list[Any]) -> tuple[int, int]:
    return _parsed(entries[0][0]) if entries else (0, 0)


def _parsed(entry_id: bytes) -> tuple[int, int]:
    position, _, rest = entry_id.partition(b"-")
    return int(position), int(rest)
