"""A task is background work that is safe to run twice, late, or beside its twin."""

from collections.abc import Callable
from dataclasses import dataclass

from service.adapters.log import Log
from service.projections.runner import Reader, catch_up, lags

JOB_SECONDS = 0.5  # a job with more to do stops here, so that no task keeps the others waiting


@dataclass(frozen=True)
class Task:
    """Every `every` seconds the schedule asks `due`, and if so enqueues a job that calls `run`."""

    name: str
    run: Callable[[], object]
    every: float
    due: Callable[[], bool] = lambda: True
    reader: Reader | None = None


def reading(log: Log, reader: Reader) -> Task:
    """Keep a reader up with the log."""
    return Task(
        reader.name,
        run=lambda: catch_up(log, reader, JOB_SECONDS),
        every=1,
        due=lambda: any(lags(log, reader.name)),
        reader=reader,
    )
