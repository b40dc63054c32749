"""Keep the books: post the ledger, reconcile it, and close each day."""

from service.app.casino import Casino
from service.app.reports.closing import close_days, days_to_close
from service.app.reports.sweeps import parts_due, sweep_due
from service.projections.ledger.poster import Poster
from workers.tasks import JOB_SECONDS, Task, reading


def tasks(casino: Casino) -> list[Task]:
    return [
        reading(casino.log, Poster(casino.log)),
        Task(
            "reconcile",
            lambda: sweep_due(casino, JOB_SECONDS),
            every=1,
            due=lambda: bool(parts_due(casino)),
        ),
        Task(
            "close-days",
            lambda: close_days(casino),
            every=2,
            due=lambda: bool(days_to_close(casino)),
        ),
    ]
