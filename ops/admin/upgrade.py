"""Give a store its database, and show how the filling goes."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from ops.admin.machines import refuse_shared_sqlite
from service.casino import Casino
from service.refusals import Unavailable

_WORTH_SHOWING = 5000  # a smaller backlog is done before anyone could read the line
_SECONDS_BETWEEN_LINES = 2


def open_database(casino: Casino) -> None:
    """Make or migrate the database, and upgrade what an earlier version left in Redis."""
    refuse_shared_sqlite(casino)
    casino.attachment.attach()
    casino.adoption.index_adopted()


def show_filling(casino: Casino, tell: Callable[[str], object]) -> None:
    """In a thread, `tell` how far the database is filled, until it has what the log has now."""

    def watch(done: int) -> None:
        while done < total:
            tell(f"Filling the database: {done:,} of {total:,} events. Play goes on meanwhile.")
            time.sleep(_SECONDS_BETWEEN_LINES)
            with suppress(Unavailable):
                done = sum(casino.runner.passed(sizes))
        tell(f"The database has all {total:,} events.")

    with suppress(Unavailable):
        total = sum(sizes := casino.log.sizes())
        if total - (counted := sum(casino.runner.passed(sizes))) >= _WORTH_SHOWING:
            threading.Thread(target=watch, args=[counted], daemon=True).start()
