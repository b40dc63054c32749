"""Enqueue each job when it is due.

Every worker process runs a schedule. There is no leader. A job is enqueued even if one like it has
started, because a killed worker's job stays `started` for minutes, and running one twice does no
harm.
"""

import secrets
import threading
import time
from collections.abc import Iterable

import structlog
from redis import ReadOnlyError, RedisError
from rq import Queue, Worker

from service.casino import Casino
from service.refusals import Unavailable
from workers.jobs import JOBS, Recurring

_TICK_SECONDS = 0.1
_REST_PER_SECOND_WORKED = 300
_JOB_TIMEOUT_SECONDS = 600
_FAILURE_SECONDS = 3600


def rest_after(worked: float, every: float) -> float:
    """Seconds until the next look for work. With many shards, a look takes real time."""
    return min(max(every, worked * _REST_PER_SECOND_WORKED), 5 * every)


class Schedule:
    def __init__(
        self, casino: Casino, queue: Queue, entries: Iterable[Recurring] = JOBS.values()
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
