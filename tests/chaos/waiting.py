"""Nothing in a run waits for ever."""

import time
from collections.abc import Callable
from contextlib import suppress

from redis import RedisError

from ops.errors import CouldNotRun
from service.refusals import Unavailable

RECOVERY_SECONDS = 120


class Stuck(Exception):
    """What should have happened by itself did not."""


def wait_for(what: str, happened: Callable[[], object], seconds: float = RECOVERY_SECONDS) -> None:
    """A server that does not answer only means "not yet"."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(RedisError, CouldNotRun, Unavailable):
            if happened():
                return
        time.sleep(0.05)
    raise Stuck(f"Waited {seconds:.0f} s in vain for {what}.")
