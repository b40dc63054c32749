"""The places that may hold a copy of the log, each read in the same way."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path

from service.domain.events.records import legible
from service.integrity import export_files as files
from service.log.envelope import CorruptLog, Line
from service.store.database import archive
from service.store.database.connection import Database
from service.store.redis.streams import Streams

Source = Callable[[int, int], Iterator[Line]]  # gives a shard's events after a position

PAGE = 64 * archive.BLOCK


def in_database(database: Database) -> Source:
    def read(shard: int, after: int) -> Iterator[Line]:
        while lines := archive.lines_between(database, shard, after + 1, after + PAGE):
            yield from lines
            after = lines[-1][0]

    return read


def in_export(folder: Path) -> Source:
    def read(shard: int, after: int) -> Iterator[Line]:
        if not (path := folder / files.events_file(shard)).exists():
            raise CorruptLog(f"The export lacks {path}.")
        lines = chain(files.read_lines(path), [None])
        for position, (raw, following) in islice(enumerate(pairwise(lines), 1), after, None):
            # An export that was killed may end in half a line.
            if raw is not None and (following is not None or legible(raw)):
                yield position, raw

    return read


@dataclass(frozen=True)
class InRedis:
    """Redis's events. Those that have left it come from `older`, as does a shard that it lacks."""

    streams: Streams
    older: Source

    def __call__(self, shard: int, after: int) -> Iterator[Line]:
        (end,) = self.streams.last_positions([shard])
        if not end:
            yield from self.older(shard, after)
        while after < end:
            last = min(max(self.streams.first_position(shard), after + 1) + PAGE - 1, end)
            for line in self.streams.between(shard, after + 1, last):
                if gap := line[0] - after - 1:
                    yield from islice(self.older(shard, after), gap)
                yield line
                after = line[0]
            after = last


def one_after_another(sources: Iterable[Source]) -> Source:
    """Each source goes on from where the one before it ends."""

    def read(shard: int, after: int) -> Iterator[Line]:
        for source in sources:
            for line in source(shard, after):
                yield line
                after = line[0]

    return read


def pages_of(lines: Iterable[Line]) -> Iterator[list[Line]]:
    rest = iter(lines)
    return iter(lambda: list(islice(rest, PAGE)), [])
