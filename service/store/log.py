"""The log in Redis streams: the only code that writes or reads an event."""

from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cached_property
from typing import Any

from service.house.events import StoreCreated
from service.log.receipts import Mark
from service.log.records import HOUSE, CorruptLog, Entry, Head, Origin, decode, read_entry, shard_of
from service.refusals import InvalidValue, Unavailable
from service.store.connection import Connection
from service.store.keys import ShardKeys, keys_of
from service.store.scripts import Argument, Command, Script, pack_writes

KEY_SECONDS = 25 * 3600  # how long an idempotency key is remembered
RESEND_SECONDS = 60  # a command without one is remembered only to outlast a lost reply
PAGE = 1000

Line = tuple[int, bytes]  # a position, and the bytes stored there

_APPEND = Script("writes", "append")
_READ = Script("read")
_LONGEST_COMMAND = 4


class NoStore(Unavailable):
    """This Redis holds no store."""


class IndexIncomplete(Unavailable):
    """A shard's indexes do not cover its log."""

    def __init__(self, shard: int) -> None:
        super().__init__(f"The indexes of shard {shard} are incomplete. Run `rebuild`.")


class Contended(Unavailable):
    """Other commands kept changing the same history."""


class IdempotencyKeyReused(InvalidValue):
    """The Idempotency-Key was used before, for another request."""


class Declined(Enum):
    """Why an append wrote nothing."""

    STALE = b"stale"  # the history has moved on
    REPEATED = b"repeated"  # the command's id or its reference is in the log already


class Log:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    @cached_property
    def shards(self) -> int:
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
        reply = complete(keys, self.connection.script(_APPEND, names, args))
        return reply if isinstance(reply, int) else Declined(reply)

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
            for position, raw in lines:
                yield read_entry(position, raw)
            if len(lines) < page:
                return
            after += page

    def lines(self, history: str, spans: Sequence[tuple[int, int]]) -> list[Line]:
        """A history's stored bytes, from the first to the last seq of each span."""
        keys = self.keys(history)
        names = [keys.stream, keys.heads, keys.positions(history)]
        args = [seq for span in spans for seq in span]
        reply = complete(keys, self.connection.script(_READ, names, args))
        if reply == b"missing":
            raise CorruptLog(f"An event of {history} is missing from shard {keys.shard}.")
        return list(zip(reply[::2], reply[1::2], strict=True))

    def scan(self, shard: int, after: int, count: int = PAGE) -> list[Line]:
        """A shard's stored bytes after the position `after`. This needs no index."""
        stream = keys_of(shard).stream
        return _lines(self.connection.call("XRANGE", stream, after + 1, "+", "COUNT", count))

    def sizes(self) -> list[int]:
        """Each shard's last position."""
        streams = [keys_of(shard).stream for shard in range(self.shards)]
        tails = self.connection.run([("XREVRANGE", key, "+", "-", "COUNT", 1) for key in streams])
        return [_lines(tail)[0][0] if tail else 0 for tail in tails]


def complete(keys: ShardKeys, reply: Any) -> Any:
    """A script's reply, unless it found the shard's indexes incomplete."""
    if reply == b"incomplete":
        raise IndexIncomplete(keys.shard)
    return reply


def _lines(entries: list[Any]) -> list[Line]:
    return [(int(entry_id.partition(b"-")[0]), fields[1]) for entry_id, fields in entries]
