"""The log's recent end: a Redis stream for each shard. An entry's id is its event's position.

Each entry has a tag, which only a holder of the secrets can make for that event at that position.
An entry without the right tag is never given to a reader.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from hashlib import sha1
from hmac import compare_digest
from itertools import compress, pairwise
from typing import Any

from msgspec import Struct

from service.log.checkpoints import Watermark
from service.log.envelope import Line
from service.log.mac import Mac
from service.store.redis.connection import Connection, StoreUnavailable, is_forbidden
from service.store.redis.keys import ShardKeys, keys_of
from service.store.redis.scripts import Argument, Command, Script, pack_writes
from service.store.refusals import Contended, IndexIncomplete, LogBehind
from service.store.watermarks import Watermarks

_WATERMARK = Script("watermark")
_RECENT = Script("watermark", "marks", "recent")
_TRIM = Script("watermark", "marks", "writes", "trim")
_LOAD = Script("tagged", "load")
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
    """The shards' Redis streams. `mac` is called late, since a new store has no secrets yet."""

    def __init__(
        self, connection: Connection, watermarks: Watermarks, mac: Callable[[], Mac]
    ) -> None:
        self.connection, self._watermarks, self._mac = connection, watermarks, mac

    @cached_property
    def mac(self) -> Mac:
        return self._mac()

    def between(self, shard: int, first: int, last: int) -> list[Line]:
        """The events from position `first` to `last`, as far as Redis has them."""
        entries = self.connection.call("XRANGE", keys_of(shard).stream, first, last)
        return self._authentic(shard, entries)

    def at(self, places: Sequence[tuple[int, int]]) -> dict[tuple[int, int], bytes]:
        """The event at each shard and position that Redis has, in one round trip."""
        runs = list(_runs(places))
        asks = [("XRANGE", keys_of(shard).stream, first, last) for shard, first, last in runs]
        found = zip(runs, self.connection.run(asks), strict=True)
        return {
            (shard, position): raw
            for (shard, _, _), entries in found
            for position, raw in self._authentic(shard, entries)
        }

    def with_macs(self, shard: int, lines: Iterable[bytes]) -> list[bytes]:
        """Each event followed by its MAC, as lua/tagged.lua needs them."""
        return [part for raw in lines for part in (raw, _event_mac(self.mac, shard, raw))]

    def place_in(self, key: str, number: int) -> str:
        """The context of a list item's tag. It has the epoch, since a restore reuses numbers."""
        return f"{key} {number} {self._watermarks.epoch}"

    def first_position(self, shard: int) -> int:
        """The position of the stream's oldest event, or 0 if it is empty."""
        return _id(self.connection.call("XRANGE", keys_of(shard).stream, "-", "+", "COUNT", 1))[0]

    def last_ids(self, shards: Iterable[int]) -> list[tuple[int, int]]:
        """Each stream's last id, which for an event is (position, 0). (0, 0) if it is empty."""
        asks = [("XREVRANGE", keys_of(shard).stream, "+", "-", "COUNT", 1) for shard in shards]
        return [_id(reply) for reply in self.connection.run(asks)]

    def highest_ids(self, shards: Iterable[int]) -> list[tuple[int, int]]:
        """Each shard's highest id, even of a deleted entry: no event can be added below it."""
        streams = [keys_of(shard).stream for shard in shards]
        existing = list(compress(streams, self.connection.run([("EXISTS", s) for s in streams])))
        replies = self.connection.run([("XINFO", "STREAM", stream) for stream in existing])
        ids = (info[info.index(b"last-generated-id") + 1] for info in replies)
        found = {s: _parsed(it) for s, it in zip(existing, ids, strict=True) if it != _EMPTIED}
        return [found.get(stream, (0, 0)) for stream in streams]

    def last_positions(self, shards: Iterable[int]) -> list[int]:
        return [position for position, _ in self.last_ids(shards)]

    def marks(self, shards: Iterable[int]) -> list[Marks]:
        asks = [("HMGET", keys_of(shard).heads, "length", "trimmed") for shard in shards]
        found = self.connection.run(asks)
        return [Marks(int(size or 0), int(trimmed or 0)) for size, trimmed in found]

    def check_writable(self, shards: Iterable[int]) -> None:
        """Raise if a shard's server is out of memory, read-only or unable to save.

        Redis judges that before it runs a command. `XX` then sets nothing, as the key never exists.
        """
        self.connection.run([("SET", f"ft:barrier:{keys_of(n).tag}", "", "XX") for n in shards])

    def entries_after(self, shard: int, position: int) -> dict[str, list[bytes]]:
        """The fields of the next stream entries after `position`, by id. They may be no events.

        If all were deleted, the last one's id is still given, with no fields.
        """
        (highest,) = self.highest_ids([shard])
        stream, after = keys_of(shard).stream, f"({position}-0"
        found = self.connection.call("XRANGE", stream, after, "+", "COUNT", _MOST_DISCARDED)
        if not found and highest > (position, 0):
            return {"{}-{}".format(*highest): []}
        return {entry_id.decode(): fields for entry_id, fields in found}

    def discard(self, shard: int, after: int, seen: Marks, entry_ids: Iterable[str]) -> None:
        """Delete these entries, unless play has gone on since `seen`. Only an admin user may."""
        keys = keys_of(shard)
        args: list[Argument] = [after, seen.size, *entry_ids]
        try:
            self.connection.script(_DISCARD, [keys.stream, keys.heads], args)
        except StoreUnavailable as error:
            if is_forbidden(error.__cause__):  # the usual advice, to grant the right, is wrong here
                raise StoreUnavailable(
                    "This Redis user may not delete from the log, and should not. Give the"
                    " --redis-url of Redis's admin user."
                ) from error
            raise

    def load(self, shard: int, after: int, lines: Sequence[bytes]) -> None:
        """Store events with no index, if the stream ends at `after` or is empty.

        They are tagged, so they must not come unchecked from Redis.
        """
        args: list[Argument] = [after, *self.with_macs(shard, lines)]
        size = self.connection.script(_LOAD, [keys_of(shard).stream], args)
        if size != after + len(lines):
            raise Contended(f"Something else is writing to shard {shard}.")

    def builds(self, shards: Sequence[int]) -> dict[int, bytes]:
        """For each shard, a value that every rebuild and restore of it changes."""
        found = self.connection.run([("GET", keys_of(shard).build) for shard in shards])
        return {shard: build or b"" for shard, build in zip(shards, found, strict=True)}

    def trim(self, shard: int, build: bytes, after: int, last: int, writes: list[Command]) -> bool:
        """Drop the positions `after` + 1 to `last`, with the `writes` that drop their indexes."""
        keys = keys_of(shard)
        names = [keys.stream, keys.heads, keys.build]
        writes = [*writes, ("XTRIM", keys.tags, "MINID", last + 1)]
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
        """Run a script that writes, if the event at the watermark is the one that we saw."""
        return self._run(self._watermarks.of(shard), script, keys, args)

    def lacks(self, watermark: Watermark) -> bool:
        stream, args = keys_of(watermark.shard).stream, (watermark.position, watermark.command)
        return bool(self.connection.script(_WATERMARK, [stream], args))

    def _authentic(self, shard: int, entries: list[Any]) -> list[Line]:
        """The events whose tags are right. An event from before tags has its tag in `tags`."""
        lines, doubtful = {}, {}
        for position, fields in events_in(entries):
            lines[position], tag = fields[1], event_tag(self.mac, shard, position, fields[1])
            if not compare_digest(fields[-1], tag):
                doubtful[position] = tag
        if doubtful:
            beside = self.connection.call(
                "XRANGE", keys_of(shard).tags, min(doubtful), max(doubtful)
            )
            for position, fields in events_in(beside):
                if position in doubtful and compare_digest(fields[-1], doubtful[position]):
                    del doubtful[position]
        return [line for line in lines.items() if line[0] not in doubtful]

    def _run(
        self, watermark: Watermark, script: Script, keys: list[str], args: Sequence[Argument]
    ) -> Any:
        """Run a script, unless any shard is behind: it may have lost a key's retirement."""
        for missing in filter(self.lacks, self._watermarks.missing):
            raise lost(missing)
        shard = watermark.shard
        try:
            reply = self.connection.script(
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
                " Run `rebuild`, which says how to remove it.",
            )
        return IndexIncomplete(shard)


def read_indexes(connection: Connection, shards: Sequence[ShardKeys], *asks: Command) -> list[Any]:
    """Read these shards' indexes. This is refused during a rebuild, when they are incomplete."""
    replies = connection.run([*asks, *(("HGET", keys.heads, "length") for keys in shards)])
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


def events_in(entries: list[Any]) -> list[tuple[int, list[bytes]]]:
    """The position and fields of each stream entry whose id is `position-0`, as an event's is."""
    return [(int(name[:-2]), fields) for name, fields in entries if name.endswith(b"-0")]


def event_tag(mac: Mac, shard: int, position: int, raw: bytes) -> bytes:
    """The tag that lua/tagged.lua gives an event. SHA-1 is the one hash that Redis's Lua has."""
    return sha1(b"%b%d" % (_event_mac(mac, shard, raw), position)).hexdigest()[:24].encode()


def _event_mac(mac: Mac, shard: int, raw: bytes) -> bytes:
    return mac.tag(raw, f"event {shard}")


def _id(entries: list[Any]) -> tuple[int, int]:
    return _parsed(entries[0][0]) if entries else (0, 0)


def _parsed(entry_id: bytes) -> tuple[int, int]:
    position, _, rest = entry_id.partition(b"-")
    return int(position), int(rest)
