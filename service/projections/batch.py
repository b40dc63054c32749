"""What a projection is, and the batch of events that it is given."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

from service.adapters.database.connection import Write
from service.adapters.database.schema import Table
from service.domain.events.records import Entry, ReaderTooOld, decode
from service.log import envelope
from service.log.envelope import CorruptLog, Line, leaf_hash


class Batch:
    """The events that follow the position `after` in one shard, with no gap.

    Their bytes may be damaged in any way. They are hashed and decoded once, for all projections.
    """

    def __init__(self, shard: int, after: int, lines: list[Line]) -> None:
        self.shard, self.after, self.lines = shard, after, lines

    @property
    def end(self) -> int:
        return self.lines[-1][0]

    @cached_property
    def leaves(self) -> list[bytes]:
        return [leaf_hash(raw) for _, raw in self.lines]

    @cached_property
    def decoded(self) -> tuple[list[Entry], dict[int, CorruptLog]]:
        """The events that can be read, and by position why each of the others cannot."""
        entries, errors = [], {}
        for (position, raw), leaf in zip(self.lines, self.leaves, strict=True):
            try:
                entries.append(envelope.Entry(decode(raw), raw, leaf.hex(), position))
            except CorruptLog as error:
                errors[position] = error
        return entries, errors

    @property
    def entries(self) -> list[Entry]:
        """Damaged events are left out, for the verifier to report.

        An event written by a later version raises ReaderTooOld.
        """
        entries, errors = self.decoded
        for error in errors.values():
            if isinstance(error, ReaderTooOld):
                raise error
        return entries


class Projection(Protocol):
    """`tables` are emptied when it starts over, as it does whenever `version` changes."""

    name: str
    version: str

    @property
    def tables(self) -> Sequence[Table]: ...

    def digest(self, batch: Batch) -> Sequence[Write]:
        """The writes that store the batch's results, all to the shard's rows of `tables`.

        It may read those rows. If another worker changes them meanwhile, that worker also moves the
        cursor, and so these writes are dropped.
        """
