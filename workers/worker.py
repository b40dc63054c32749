"""A worker process: an RQ worker that runs jobs in-process, and a schedule that feeds it."""

import threading
from collections.abc import Callable, Sequence

from redis import Redis
from rq import Queue, SimpleWorker
from rq.job import Job
from rq.serializers import JSONSerializer

from service.casino import Casino
from workers.queue import connect_queue
from workers.schedule import Schedule, all_tasks
from workers.tasks import Task

QUEUE = "fortunes-tower"
_WORKER_TTL_SECONDS = 20  # RQ blocks for 15 s less than this, so a dead link is noticed soon


def work(casino: Casino) -> None:
    """Run until SIGINT or SIGTERM."""
    tasks, stop = all_tasks(casino), threading.Event()
    schedule = Schedule(task_queue(connect_queue(casino.settings), tasks), tasks)
    threading.Thread(target=schedule.run, args=[stop], daemon=True).start()
    try:
        worker_on(task_queue(connect_queue(casino.settings), tasks)).work(logging_level="WARNING")
    finally:
        stop.set()


def task_queue(redis: Redis, tasks: Sequence[Task]) -> Queue:
    runs = {task.name: task.run for task in tasks}

    class TaskJob(Job):
        """A job names a task, never an import path: whoever can write to Redis cannot run code."""

        @property
        def func(self) -> Callable[[], object]:
            return runs[self.func_name or ""]

    return Queue(QUEUE, connection=redis, serializer=JSONSerializer, job_class=TaskJob)


def worker_on(queue: Queue) -> SimpleWorker:
    return SimpleWorker(
        [queue],
        connection=queue.connection,
        serializer=JSONSerializer,
        job_class=queue.job_class,
        worker_ttl=_WORKER_TTL_SECONDS,
    )
