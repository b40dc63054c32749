"""The jobs that RQ runs, and when each is due. Each is safe to run twice, late, or in two workers.

Their arguments are JSON, so `rq info` and the failed job registry show what each was doing. A job
with more to do than fits its time stops, and the schedule enqueues another.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import structlog

from service.casino import Casino
from service.integrity import reuse
from service.play.luck_suspensions import suspend_the_lucky

Job = Callable[..., None]
Planner = Callable[[Casino, int], Iterable[dict[str, Any]]]
"""Given the number of workers, gives the arguments of each job that is due."""

JOB_SECONDS = 2  # between jobs that project. No such job, nor a trim, takes much longer.
_SECONDS = 1
_EVENTS_SCRUBBED = 10_000


@dataclass(frozen=True)
class Recurring:
    job: Job
    every: float  # seconds, at least, between two calls of `plan`
    plan: Planner
    after_a_job: float = 0  # in place of `every`, if longer, once a job has been enqueued


CASINO: ContextVar[Casino] = ContextVar("casino")  # set by the worker that runs the jobs
JOBS: dict[str, Recurring] = {}  # by import path. A worker runs nothing else.


def when(is_due: Callable[[Casino], object]) -> Planner:
    """The plan of a job that has no arguments."""
    return lambda casino, _: [{}] if is_due(casino) else []


def _every(
    seconds: float, plan: Planner = lambda *_: [{}], after_a_job: float = 0
) -> Callable[[Job], Job]:
    def register(job: Job) -> Job:
        JOBS[f"{__name__}.{job.__name__}"] = Recurring(job, seconds, plan, after_a_job)
        return job

    return register


def _shared_out(shards: Iterable[int], workers: int) -> list[list[int]]:
    """Deal the shards out into one list for each worker."""
    ordered = sorted(shards)
    return [ordered[first::workers] for first in range(min(workers, len(ordered)))]


def _projecting(casino: Casino, workers: int) -> Iterable[dict[str, Any]]:
    behind = casino.runner.behind()
    for shards in _shared_out(behind, workers):
        yield {"projections": sorted({n for s in shards for n in behind[s]}), "shards": shards}


def _trimming(casino: Casino, workers: int) -> Iterable[dict[str, Any]]:
    return ({"shards": shards} for shards in _shared_out(casino.trimmer.trimmable(), workers))


# A job stores the state of each player in it, so fewer and larger jobs cost less.
@_every(1, _projecting, after_a_job=JOB_SECONDS)
def project(projections: list[str], shards: list[int]) -> None:
    casino = CASINO.get()
    casino.runner.catch_up(projections, shards, JOB_SECONDS)
    suspend_the_lucky(casino.database, casino.players, casino.clock())


@_every(0.5, when(lambda casino: casino.checkpoints.is_due()))
def sign_checkpoints() -> None:
    with suppress(BlockingIOError):  # another worker is signing
        for shard, error in CASINO.get().checkpoints.sign_hashed(wait=False).items():
            structlog.get_logger().error("shard not signed", shard=shard, detail=str(error))


@_every(1, when(lambda casino: casino.cosigning.is_due()))
def ask_witnesses() -> None:
    CASINO.get().cosigning.run()


@_every(2, _trimming, after_a_job=2 * JOB_SECONDS)
def trim_streams(shards: list[int]) -> None:
    CASINO.get().trimmer.trim(shards, JOB_SECONDS)


@_every(5)
def scrub_log() -> None:
    CASINO.get().scrubber.scrub(_EVENTS_SCRUBBED)


@_every(2, when(lambda casino: reuse.has_new_uses(casino.log)))
def find_reuse() -> None:
    reuse.find_reuse(CASINO.get().log, _SECONDS)


@_every(20)
def judge_conduct() -> None:
    CASINO.get().verifier.judge_conduct()


@_every(5)
def sync_settings() -> None:
    CASINO.get().shared.sync()


@_every(1, when(lambda casino: casino.sweeper.parts_due()))
def reconcile() -> None:
    CASINO.get().sweeper.sweep_due(_SECONDS)


@_every(2, when(lambda casino: casino.day_closer.days_to_close()))
def close_days() -> None:
    CASINO.get().day_closer.close_days()
