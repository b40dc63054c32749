"""Which tasks there are, and when each is enqueued.

Every worker process runs a schedule. None leads, and none waits for a job that has started: a
killed worker's job stays `started` for minutes, and a twin does no harm.
"""

import secrets
import threading
import time
from collections.abc import Sequence

import structlog
from redis import RedisError
from rq import Queue

from service.app.casino import Casino
from service.app.idle_hands import cash_out_idle_hands, idle
from service.refusals import Unavailable
from workers import audit, books, luck
from workers.tasks import Task

_TICK_SECONDS = 0.1
_JOB_TIMEOUT_SECONDS = 600
_FAILURE_SECONDS = 3600


def all_tasks(casino: Casino) -> list[Task]:
    idle_hands = Task(
        "idle-hands", lambda: cash_out_idle_hands(casino), every=1, due=lambda: bool(idle(casino))
    )
    return [*audit.tasks(casino), *books.tasks(casino), *luck.tasks(casino), idle_hands]


class Schedule:
    def __init__(self, queue: Queue, tasks: Sequence[Task]) -> None:
        self._queue, self._tasks = queue, tasks
        self._next = dict.fromkeys((task.name for task in tasks), 0.0)

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(_TICK_SECONDS):
            self.tick(time.monotonic())

    def tick(self, now: float) -> None:
        for task in self._tasks:
            if now >= self._next[task.name]:
                self._next[task.name] = now + task.every
                self._consider(task)

    def _consider(self, task: Task) -> None:
        try:
            if task.due() and not self._waiting(task):
                self._queue.enqueue(
                    task.name,
                    job_id=f"{task.name}_{secrets.token_hex(6)}",
                    job_timeout=_JOB_TIMEOUT_SECONDS,
                    result_ttl=0,
                    failure_ttl=_FAILURE_SECONDS,
                )
        except (Unavailable, RedisError) as error:
            structlog.get_logger().error("not scheduled", task=task.name, detail=str(error))
        except Exception:  # noqa: BLE001 - one broken task must not stop the others
            structlog.get_logger().exception("not scheduled", task=task.name)

    def _waiting(self, task: Task) -> bool:
        return any(job.rpartition("_")[0] == task.name for job in self._queue.get_job_ids())
