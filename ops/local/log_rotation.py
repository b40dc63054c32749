"""Keep the logs of `up` to a bounded size, while their writers hold them open."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

MAX_BYTES = 32 * 2**20
KEPT = 3


def rotate_if_large(log: Path, max_bytes: int = MAX_BYTES) -> None:
    """Move the contents to NAME.1, and that file's to NAME.2, and so on.

    The writer appends, so the log is copied and then emptied. It is emptied even if the copy
    fails: on a full disk, that is what makes room.
    """
    with suppress(OSError):
        if log.stat().st_size < max_bytes:
            return
        try:
            for number in range(KEPT - 1, 0, -1):
                with suppress(FileNotFoundError):
                    _older(log, number).replace(_older(log, number + 1))
            with log.open("rb") as lines, _older(log, 1).open("wb") as copy:
                shutil.copyfileobj(lines, copy)
                os.truncate(log, 0)  # before closing the copy, so that next to no line is lost
        except OSError:
            os.truncate(log, 0)


def _older(log: Path, number: int) -> Path:
    return log.with_name(f"{log.name}.{number}")
