"""A run of one shard's lines, hashed and decoded once for everything that reads them."""

from functools import cached_property

from service.domain.events.records import Entry, ReaderTooOld, decode
from service.log import envelope
from service.log.envelope import CorruptLog, Line, leaf_hashes


class Batch:
    """The lines that follow the position `after` in one shard, with no gap.

    They are as stored, so any of them may be damaged.
    """

    def __init__(self, shard: int, after: int, lines: list[Line]) -> None:
        self.shard, self.after, self.lines = shard, after, lines

    @property
    def end(self) -> int:
        return self.after + len(self.lines)

    @cached_property
    def leaves(self) -> list[bytes]:
        return leaf_hashes(raw for _, raw in self.lines)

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
    def too_old(self) -> ReaderTooOld | None:
        """The error of the first event that a later version wrote."""
        return next((e for e in self.decoded[1].values() if isinstance(e, ReaderTooOld)), None)

    @property
    def entries(self) -> list[Entry]:
        """The events, without damaged ones. It raises if a later version wrote any."""
        if error := self.too_old:
            raise error
        return self.decoded[0]
