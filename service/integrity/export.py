"""Choose where an export ends in each shard, while play goes on. It needs no index or secret."""

import time
from collections.abc import Callable

from service.log.checkpoints import ExportBounds
from service.store.log import Log

ReadLines = Callable[[int, int, int], bytes]  # of a shard, after a position, so many

_POLL_SECONDS = 0.2
_LINES_AT_ONCE = 2000


def export_bounds(log: Log) -> ExportBounds:
    """Sizes at which no exported event refers to an event that is not exported.

    Players' events refer to the house's, and a closed day refers to every shard's size. So the
    sizes are read between two readings of shard 0, and read again if a house event came in between.
    """
    checkpoints = log.watermarks.saved.items
    before = log.sizes()[0]
    while True:
        sizes, after = log.sizes(), log.sizes()[0]
        if not _house_changed(log.export, before, after):
            return ExportBounds(sizes, checkpoints)
        before = after


def signed_bounds(
    read_bounds: Callable[[], ExportBounds], read_lines: ReadLines, seconds: float
) -> ExportBounds:
    """Bounds that end at the checkpoints, once those cover every event that exists now.

    Play goes on meanwhile, so the export ends at the checkpoints and not at the log's new end. If
    none comes within `seconds`, the bounds include the unsigned events, which a backup needs.
    """
    deadline = time.monotonic() + seconds
    wanted = latest = read_bounds()
    while latest.signed != latest.sizes and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        latest = read_bounds()
        if _house_changed(read_lines, wanted.sizes[0], latest.sizes[0]):
            wanted = latest  # a signed event may now refer to one that is not signed yet
        elif all(map(int.__ge__, latest.signed, wanted.sizes)):
            return ExportBounds(latest.signed, latest.checkpoints)
    return latest


def _house_changed(read_lines: ReadLines, start: int, end: int) -> bool:
    """Whether the house has an event between these two sizes of shard 0."""
    return any(
        b'"history":"house"' in read_lines(0, after, min(end - after, _LINES_AT_ONCE))
        for after in range(start, end, _LINES_AT_ONCE)
    )
