"""The log, behind one interface: its recent end in Redis, and its past in the database.

Redis is asked first. An event leaves Redis only after the database has it, so one that moves
meanwhile is still found. So is an archived one whose copy in Redis was deleted or changed.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import starmap, takewhile

from service.clock import Clock, unix_time
from service.domain.events.house import StoreCreated
from service.domain.events.records import Entry, Record, decode, legible, read_entry
from service.domain.player.state import KeptCommand
from service.log.checkpoints import Watermark
from service.log.envelope import HOUSE, CorruptLog, Line, Origin, shard_of
from service.log.mac import Mac
from service.log.receipts import Mark
from service.refusals import InvalidValue
from service.store.database import archive, positions
from service.store.database.connection import Database
from service.store.redis.connection import Connection
from service.store.redis.deliveries import DeliveryIndex
from service.store.redis.indexes import house_copy, written_at
from service.store.redis.keys import KEY_SECONDS, RESEND_SECONDS, ShardKeys, keys_of
from service.store.redis.scripts import Argument, Command, Script, pack_writes
from service.store.redis.streams import Streams, lost
from service.store.refusals import DatabaseBehind, IndexIncomplete, NoStore, Tampered
from service.store.watermarks import Watermarks

PAGE = 1000
CATCHING_UP = "Workers are deriving them again. If none runs, start one or run `rebuild`."

_APPEND = Script("watermark", "marks", "writes", "tagged", "append")
LONGEST_COMMAND = 11  # a whole hand in one bet. It only sizes reads, which go on if need be


class IdempotencyKeyReused(InvalidValue):
    """The Idempotency-Key was used before, for another request."""


class Log:
    def __init__(
        self,
        connection: Connection,
        database: Database,
        watermarks: Watermarks,
        mac: Callable[[], Mac],
    ) -> None:
        self.connection, self.database, self.watermarks = connection, database, watermarks
        self.streams = Streams(connection, watermarks, mac)

    @cached_property
    def shards(self) -> int:
        # The checkpoints tell even if the first event is damaged, or only a lost database had it.
        if signed := self.watermarks.saved.items:
            return len(signed)
        lines = house_copy(self.streams, [1]) or self.scan(0, 0, 1)
        if not lines:
            raise NoStore
        created = decode(lines[0][1]).data
        if not isinstance(created, StoreCreated):
            raise CorruptLog("The log does not start with StoreCreated.")
        return created.shards

    @property
    def deliveries(self) -> DeliveryIndex:
        return DeliveryIndex(self.connection, self.shards)

    def keys(self, history: str) -> ShardKeys:
        return keys_of(0 if history == HOUSE else shard_of(history, self.shards))

    def mark_of(self, entry: Entry) -> Mark:
        history, seq = entry.record.history, entry.record.seq
        return Mark(history, seq, self.keys(history).shard, entry.position, entry.hash)

    def append(self, entries: Sequence[Entry], writes: Sequence[Command] = ()) -> Mark | None:
        """Store one command's entries and `writes` atomically, and give the last one's place.

        Nothing is stored if the history has moved on, or a command is remembered under this id.
        """
        first, last = entries[0].record, entries[-1]
        history, keys = first.history, self.keys(first.history)
        self._check_not_held(keys.shard, history)
        names = [keys.stream, keys.heads, keys.positions(history), keys.dropped]
        names.append(keys.command(first.command))
        args: list[Argument] = [
            *(history, first.prev or "", last.hash, first.seq - 1),
            *(KEY_SECONDS if first.request else RESEND_SECONDS, len(entries)),
            *self.streams.with_macs(keys.shard, (entry.raw for entry in entries)),
            *pack_writes(names, writes),
        ]
        if not (position := self.streams.write(keys.shard, _APPEND, names, args)):
            return None
        self.watermarks.raise_to(keys.shard, position, last.record.command)
        return Mark(history, last.record.seq, keys.shard, position, last.hash)

    def written_by(self, history: str, origin: Origin, known_seq: int | None) -> list[Entry]:
        """What this command wrote on an earlier try, if anything.

        Redis's record of a command can be erased or changed, so the history's own `known_seq` is
        tried too.
        """
        keys = self.keys(history)
        for seq in filter(None, (written_at(self.connection, keys, origin.command), known_seq)):
            if entries := events_of(origin.command, self.follow(history, seq - 1, LONGEST_COMMAND)):
                self.watermarks.raise_to(keys.shard, entries[-1].position, origin.command)
                if entries[0].record.request != origin.request:
                    raise IdempotencyKeyReused("This key went with another request. Use a new key.")
                return entries
        return []

    def read(self, history: str, seqs: Sequence[int]) -> list[Entry]:
        """Read a history's events at `seqs`, which must rise."""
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
        """A history's stored bytes, from the first to last seq of each span. Spans must rise."""
        keys = self.keys(history)
        dropped, recent = self.streams.recent(keys.shard, keys.positions(history), spans)
        older = [seq for first, last in spans for seq in range(first, min(last, dropped) + 1)]
        lines = self._older_lines(history, older) if older else []
        places = [(keys.shard, int(position)) for position in recent]
        for (_, position), raw in zip(places, self.at(places), strict=True):
            if raw is None:
                raise CorruptLog(f"An event of {history} is missing from shard {keys.shard}.")
            lines.append((position, raw))
        seqs = (seq for first, last in spans for seq in range(first, last + 1))
        for (_, raw), seq in zip(lines, seqs, strict=False):
            if _is_another(raw, history, seq):
                raise IndexIncomplete(keys.shard)
        return lines

    def at(self, places: Sequence[tuple[int, int]]) -> list[bytes | None]:
        """The stored bytes at each shard and position, or None where an event is missing."""
        found, absent = self.streams.at(places), defaultdict(list)
        for shard, position in (place for place in places if place not in found):
            absent[shard].append(position)
        for shard, wanted in absent.items():
            archived = self._archived(shard, wanted)
            found.update(((shard, position), raw) for position, raw in archived)
        return [found.get(place) for place in places]

    def scan(self, shard: int, after: int, count: int = PAGE) -> list[Line]:
        """A shard's stored bytes at the `count` positions after `after`. This needs no index."""
        lines = self.streams.between(shard, after + 1, after + count)
        if len(lines) == count:
            return lines
        (end,), found = self.streams.last_positions([shard]), dict(lines)
        absent = [n for n in range(after + 1, min(after + count, end) + 1) if n not in found]
        return sorted(lines + self._archived(shard, absent))

    def pages(self, shard: int, after: int = 0) -> Iterator[list[Line]]:
        """A shard, to its end."""
        while lines := self.scan(shard, after):
            yield lines
            after = lines[-1][0]

    def export(self, shard: int, after: int, count: int) -> bytes:
        """The next `count` positions, a line each. Damage never shifts the lines that follow."""
        found = dict(self.scan(shard, after, count))
        lines = (found.get(n, b"") for n in range(after + 1, max(found, default=after) + 1))
        return b"".join(line.replace(b"\n", b"\0") + b"\n" for line in lines)

    def sizes(self) -> list[int]:
        """Each shard's last position. An entry that no command added does not count."""
        shards = range(self.shards)
        # Read before the marks, so that an append in between cannot put `ends` ahead of them.
        ends = self.streams.last_positions(shards)
        pairs = zip(ends, self.streams.marks(shards), strict=True)
        return [min(end, marks.size) if marks.size > 0 else end for end, marks in pairs]

    def lacking(self) -> list[Watermark]:
        """The events that were once signed for or answered, and that Redis no longer has."""
        known = [self.watermarks.of(shard) for shard in range(self.shards)]  # before the sizes
        pairs = zip(known, self.streams.last_positions(range(self.shards)), strict=True)
        short = [watermark for watermark, size in pairs if size < watermark.position]
        for watermark in short:
            self.watermarks.report(watermark)
        return short or list(filter(self.streams.lacks, self.watermarks.missing))

    def check_not_behind(self) -> None:
        for watermark in self.lacking():
            raise lost(watermark)

    def not_indexed(self, shard: int) -> DatabaseBehind | IndexIncomplete:
        """The refusal when the database's indexes lack something that has left Redis."""
        (marks,) = self.streams.marks([shard])
        if marks.trimmed and marks.trimmed not in archive.lines_at(
            self.database, shard, [marks.trimmed]
        ):
            return DatabaseBehind(shard, marks.trimmed)
        return IndexIncomplete(shard, CATCHING_UP)

    def _check_not_held(self, shard: int, history: str) -> None:
        """Refuse a command that is on hold. The house's pass a shard's hold, so ops can act."""
        if not (holds := self.watermarks.holds):
            return
        if history != HOUSE and (shard, "") in holds:
            raise Tampered(f"Shard {shard} is on hold: its log was tampered with. Run `restore`.")
        for held in (shard, history), (0, HOUSE):
            if held in holds:
                raise Tampered(f"An older state of {held[1]} was put back in Redis. Run `rebuild`.")

    def _older_lines(self, history: str, seqs: list[int]) -> list[Line]:
        shard = self.keys(history).shard
        if history == HOUSE:
            lines = house_copy(self.streams, seqs)
        else:
            with self.database.connection():
                found = positions.positions_of(self.database, shard, history, seqs)
                lines = self._archived(shard, found)
        if len(lines) != len(seqs):
            raise IndexIncomplete(0) if history == HOUSE else self.not_indexed(shard)
        return lines

    def _archived(self, shard: int, wanted: Sequence[int]) -> list[Line]:
        """Read events from the database. A missing one is left out, unless Redis has trimmed it.

        Then the database should have had it, so DatabaseBehind is raised.
        """
        found = archive.lines_at(self.database, shard, wanted) if wanted else {}
        absent = [position for position in wanted if position not in found]
        if absent and absent[0] <= self.streams.marks([shard])[0].trimmed:
            raise DatabaseBehind(shard, absent[0])
        return [(position, found[position]) for position in wanted if position in found]


def seq_written(command: str, known: Iterable[KeptCommand | Record], clock: Clock) -> int | None:
    """The first of these events that the command wrote, unless its key is free again by now."""
    own = (each for each in known if each.command == command)
    return next((it.seq for it in own if unix_time(clock()) - unix_time(it.at) < KEY_SECONDS), None)


def events_of(command: str, following: Iterator[Entry]) -> list[Entry]:
    """The events at the start of `following` that this command wrote."""
    return list(takewhile(lambda entry: entry.record.command == command, following))


def _is_another(raw: bytes, history: str, seq: int) -> bool:
    """Whether an index has led to the wrong event. A damaged event is left to its reader."""
    label = b'{"v":1,"history":"%b","seq":%d,' % (history.encode(), seq)
    record = None if raw.startswith(label) else legible(raw)
    return record is not None and (record.history, record.seq) != (history, seq)
