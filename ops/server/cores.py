"""Keep each API process on a core of its own, where there is exactly one for each. Linux only.

A process's threads share the GIL. If they are spread over cores, each gets the GIL with a cold
cache. SCHED_BATCH keeps a thread that wakes from preempting the one that holds the GIL.
"""

import os
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from service.store.files.durable import locked

_held = ExitStack()  # until the process ends, however it ends


def take_a_core(claims: Path, processes: int) -> None:
    """Pin this process, and its later threads, to a core that it claims in the folder `claims`."""
    if sys.platform == "linux" and len(cores := os.sched_getaffinity(0)) == processes:
        for core in sorted(cores):
            with suppress(OSError):  # taken, or the container forbids it
                _held.enter_context(locked(claims / str(core), wait=False))
                os.sched_setaffinity(0, {core})
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
                return
