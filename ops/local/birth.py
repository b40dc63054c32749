"""A number that tells a file from every copy of it, and that a rename or a `chown` leaves alone."""

import ctypes
import os
import struct
from pathlib import Path

# From Linux's statx(2). Python has no call for it.
_AT_FDCWD, _AT_EMPTY_PATH, _STATX_BTIME = -100, 0x1000, 0x800
_STATX = struct.Struct("=I76xqI164x")  # stx_mask, and stx_btime's seconds and nanoseconds
_statx = getattr(ctypes.CDLL(None), "statx", None)


def birth_of(file: Path | int) -> int:
    """What tells a file from its copy: on Linux its birth time, as inode numbers are reused there.

    Elsewhere the inode number, since macOS gives a copy the birth time of its original.
    """
    folder, name = (file, b"") if isinstance(file, int) else (_AT_FDCWD, os.fsencode(file))
    answer = ctypes.create_string_buffer(_STATX.size)
    if _statx and _statx(folder, name, _AT_EMPTY_PATH, _STATX_BTIME, answer) == 0:
        known, seconds, nanoseconds = _STATX.unpack(answer.raw)
        if known & _STATX_BTIME and seconds:
            return int(seconds * 10**9 + nanoseconds)
    return os.stat(file).st_ino  # noqa: PTH116 - `file` may be a descriptor
