"""A worker process: an RQ worker that runs jobs in-process, its schedule, and the payouts.

It outlasts any trouble with Redis, and goes on by itself when that is over.
"""

import gc
import signal
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from types import FrameType
from typing import Any

import structlog
from redis import Redis, RedisError
from rq import Queue, SimpleWorker
from rq.exceptions import StopRequested
from rq.job import Job
from rq.serializers import JSONSerializer

from service.casino import Casino
from service.refusals import Unavailable
from workers.jobs import CASINO, JOBS
from workers.payouts import start_payouts
from workers.queue import connect_queue
from workers.schedule import Schedule

QUEUE = "fortunes-tower"
_WORKER_TTL_SECONDS = 17  # RQ blocks for 15 s less than this, so a dead link is noticed soon
_RESTART_SECONDS = 0.5
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # above what a job that projects holds


def work(casino: Casino) -> None:
    """Run until SIGINT or SIGTERM."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    CASINO.set(casino)
    schedule, stop = Schedule(casino, job_queue(connect_queue(casino.settings))), threading.Event()
    threading.Thread(target=schedule.run, args=[stop], daemon=True).start()
    start_payouts(casino, stop)
    # RQ's worker quits on most errors of Redis, a full memory among them. Another takes its place.
    with suppress(StopRequested, KeyboardInterrupt):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        while not stop.is_set():
            try:
                with closing(connect_queue(casino.settings)) as redis:
                    InProcessWorker(job_queue(redis), stop).work(logging_level="WARNING")
            except RedisError as error:
                structlog.get_logger().error("queue unavailable", detail=str(error))
            stop.wait(_RESTART_SECONDS)
    stop.set()


def job_queue(redis: Redis) -> Queue:
    return Queue(QUEUE, connection=redis, serializer=JSONSerializer, job_class=ListedJob)


class ListedJob(Job):
    """Whoever can write to the queue can start one of `JOBS`, and can run no other code."""

    @property
    def func(self) -> Callable[..., None]:
        """RQ's own `func` would import any path that the job names."""
        if self.func_name not in JOBS or self.instance is not None:
            raise LookupError(f"{self.func_name!r} is not one of the server's jobs.")
        return JOBS[self.func_name].job

    def restore(self, raw_data: dict[bytes, bytes]) -> Any:
        hooks = (b"_callback_name", b"webhooks")
        super().restore({k: v for k, v in raw_data.items() if not k.endswith(hooks)})


class InProcessWorker(SimpleWorker):
    """Sets `stop` on a signal, so that `work` can tell a shutdown from RQ giving up on Redis."""

    max_connection_wait_time = 1.0  # RQ would back off for up to a minute

    def __init__(self, queue: Queue, stop: threading.Event) -> None:
        super().__init__(
            [queue],
            connection=queue.connection,
            serializer=JSONSerializer,
            job_class=queue.job_class,
            worker_ttl=_WORKER_TTL_SECONDS,
        )
        self._stop = stop

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        self._stop.set()
        super().request_stop(signum, frame)  # type: ignore[no-untyped-call]

    def handle_exception(self, job: Job, *exc_info: Any) -> None:
        """An outage takes one line of the log. Only a bug gets RQ's traceback."""
        if isinstance(error := exc_info[1], Unavailable):
            cause = type(error).__name__
            structlog.get_logger().error("job failed", job=job.id, cause=cause, detail=str(error))
        else:
            super().handle_exception(job, *exc_info)

    def subscribe(self) -> None:
        """RQ's remote control is not used, and its thread would outlive a worker that gives up."""
