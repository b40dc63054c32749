"""Show how far the workers have filled the database, as after an upgrade or a restore."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from service.projections.runner import Runner
from service.refusals import Unavailable
from service.store.log import Log

_WORTH_SHOWING = 5000  # a smaller backlog is done before anyone could read the line
_SECONDS_BETWEEN_LINES = 2


def show_filling(log: Log, runner: Runner, tell: Callable[[str], object]) -> None:
    """In a thread, `tell` how far the database is filled, until it has what the log has now."""

    def watch(done: int) -> None:
        while done < total:
            tell(f"Filling the database: {done:,} of {total:,} events. Play goes on meanwhile.")
            time.sleep(_SECONDS_BETWEEN_LINES)
            with suppress(Unavailable):
                done = sum(runner.passed(sizes))
        tell(f"The database has all {total:,} events.")

    with suppress(Unavailable):
        total = sum(sizes := log.sizes())
        if total - (counted := sum(runner.passed(sizes))) >= _WORTH_SHOWING:
            threading.Thread(target=watch, args=[counted], daemon=True).start()
