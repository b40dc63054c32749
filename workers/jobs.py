"""The jobs that RQ runs. Each is safe to run twice, late, or in two workers at once.

Their arguments are JSON, so `rq info` and the failed job registry show what each was doing. A job
with more to do than fits its time stops, and the schedule enqueues another.
"""

from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import TypeVar

import structlog

from service.casino import Casino
from service.integrity import reuse
from service.play.luck_suspensions import suspend_the_lucky

CASINO: ContextVar[Casino] = ContextVar("casino")  # set by the worker that runs the jobs
JOBS: dict[str, Callable[..., None]] = {}  # by import path. A worker runs nothing else.

JOB_SECONDS = 2  # between jobs that project. No such job, nor a trim, takes much longer.
_SECONDS = 1
_EVENTS_SCRUBBED = 10_000

_Job = TypeVar("_Job", bound=Callable[..., None])


def _job(function: _Job) -> _Job:
    JOBS[f"{__name__}.{function.__name__}"] = function
    return function


@_job
def project(projections: list[str], shards: list[int]) -> None:
    casino = CASINO.get()
    casino.runner.catch_up(projections, shards, JOB_SECONDS)
    suspend_the_lucky(casino.database, casino.players, casino.clock())


@_job
def sign_checkpoints() -> None:
    with suppress(BlockingIOError):  # another worker is signing
        for shard, error in CASINO.get().checkpoints.sign_hashed(wait=False).items():
            structlog.get_logger().error("shard not signed", shard=shard, detail=str(error))


@_job
def ask_witnesses() -> None:
    CASINO.get().cosigning.run()


@_job
def trim_streams(shards: list[int]) -> None:
    CASINO.get().trimmer.trim(shards, JOB_SECONDS)


@_job
def scrub_log() -> None:
    CASINO.get().scrubber.scrub(_EVENTS_SCRUBBED)


@_job
def find_reuse() -> None:
    reuse.find_reuse(CASINO.get().log, _SECONDS)


@_job
def judge_conduct() -> None:
    CASINO.get().verifier.judge_conduct()


@_job
def reconcile() -> None:
    CASINO.get().sweeper.sweep_due(_SECONDS)


@_job
def sync_settings() -> None:
    CASINO.get().shared.sync()


@_job
def close_days() -> None:
    CASINO.get().day_closer.close_days()
