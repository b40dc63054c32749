"""When each job is enqueued.

Every worker process runs a schedule. There is no leader. A job is enqueued even if one like it has
started, because a killed worker's job stays `started` for minutes, and running one twice does no
harm.
"""

import secrets
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import structlog
from redis import ReadOnlyError, RedisError
from rq import Queue, Worker

from service.casino import Casino
from service.integrity.reuse import has_new_uses
from service.refusals import Unavailable
from workers import jobs

Arguments = dict[str, Any]
Planner = Callable[[Casino, int], Iterable[Arguments]]
"""Given the number of workers, gives the arguments of each job that is due."""

_TICK_SECONDS = 0.1
_REST_PER_SECOND_WORKED = 300
_JOB_TIMEOUT_SECONDS = 600
_FAILURE_SECONDS = 3600


@dataclass(frozen=True)
class Recurring:
    job: Callable[..., None]
    every: float  # seconds, at least, between two calls of `plan`
    plan: Planner
    after_a_job: float = 0  # in place of `every`, if longer, once a job has been enqueued


def rest_after(worked: float, every: float) -> float:
    """Seconds until the next look for work. With many shards, a look takes real time."""
    return min(max(every, worked * _REST_PER_SECOND_WORKED), 5 * every)


def when(is_due: Callable[[Casino], object]) -> Planner:
    """The plan of a job that has no arguments."""
    return lambda casino, _: [{}] if is_due(casino) else []


def _projecting(casino: Casino, workers: int) -> Iterable[Arguments]:
    behind = casino.runner.behind()
    for shards in _shared_out(behind, workers):
        yield {"projections": sorted({n for s in shards for n in behind[s]}), "shards": shards}


def _trimming(casino: Casino, workers: int) -> Iterable[Arguments]:
    return ({"shards": shards} for shards in _shared_out(casino.trimmer.trimmable(), workers))


def _shared_out(shards: Iterable[int], workers: int) -> list[list[int]]:
    """One job for each worker."""
    ordered = sorted(shards)
    return [ordered[first::workers] for first in range(min(workers, len(ordered)))]


SCHEDULE = (
    # A job stores the state of each player in it, so fewer and larger jobs cost less.
    Recurring(jobs.project, 1, _projecting, after_a_job=jobs.JOB_SECONDS),
    Recurring(jobs.sign_checkpoints, 0.5, when(lambda casino: casino.checkpoints.is_due())),
    Recurring(jobs.ask_witnesses, 1, when(lambda casino: casino.cosigning.is_due())),
    Recurring(jobs.trim_streams, 2, _trimming, after_a_job=2 * jobs.JOB_SECONDS),
    Recurring(jobs.scrub_log, 5, when(lambda _: True)),
    Recurring(jobs.find_reuse, 2, when(lambda casino: has_new_uses(casino.log))),
    Recurring(jobs.judge_conduct, 20, when(lambda _: True)),
    Recurring(jobs.sync_settings, 5, when(lambda _: True)),
    Recurring(jobs.reconcile, 1, when(lambda casino: casino.sweeper.parts_due())),
    Recurring(jobs.close_days, 2, when(lambda casino: casino.day_closer.days_to_close())),
)


class Schedule:
    def __init__(
        self, casino: Casino, queue: Queue, entries: Sequence[Recurring] = SCHEDULE
    ) -> None:
        self._casino, self._queue = casino, queue
        self._next = dict.fromkeys(entries, 0.0)

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(_TICK_SECONDS):
            self.tick(time.monotonic())

    def tick(self, now: float) -> None:
        for entry in [entry for entry, due in self._next.items() if now >= due]:
            started = time.thread_time()
            if self._consider(entry):
                self._next[entry] = now + max(entry.every, entry.after_a_job)
            else:
                self._next[entry] = now + rest_after(time.thread_time() - started, entry.every)

    def _consider(self, entry: Recurring) -> bool:
        """Whether the job is now in the queue."""
        name, queue = entry.job.__name__, self._queue
        try:
            if any(job_id.rpartition("-")[0] == name for job_id in queue.get_job_ids()):
                return True
            planned = list(entry.plan(self._casino, max(Worker.count(queue=queue), 1)))
            for arguments in planned:
                queue.enqueue(
                    entry.job,
                    kwargs=arguments,
                    job_id=f"{name}-{secrets.token_hex(6)}",
                    job_timeout=_JOB_TIMEOUT_SECONDS,
                    result_ttl=0,
                    failure_ttl=_FAILURE_SECONDS,
                )
            return bool(planned)
        except (Unavailable, RedisError) as error:
            if isinstance(error, ReadOnlyError):  # only a new link can reach the new primary
                queue.connection.connection_pool.disconnect()
            structlog.get_logger().error("not scheduled", job=name, detail=str(error))
        except Exception:  # noqa: BLE001 - one broken plan must not stop the others
            structlog.get_logger().exception("not scheduled", job=name)
        return False
