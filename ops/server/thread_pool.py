"""Threads for requests: as few as keep the interpreter busy, and more while those wait.

Only one thread runs Python at a time, so a second is of use only when the first blocks, on Redis
or on a wallet. This pool therefore wakes one thread at a time. That thread gets the interpreter
when another blocks, takes the oldest job, and wakes the next. The standard library's pool wakes a
thread for each job, and hundreds of them then compete for the interpreter.
"""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

Job = Callable[[], None]


class ThreadPool:
    """Runs jobs in the order given, at most `limit` at once. A job must not raise."""

    def __init__(self, limit: int) -> None:
        self._unstarted = limit
        self._jobs: deque[Job] = deque()
        self._sleepers: list[threading.Lock] = []  # the last to sleep has the warmest caches
        self._waking = False
        self._lock = threading.Lock()

    def submit(self, job: Job) -> None:
        with self._lock:
            self._jobs.append(job)
            self._wake_one()

    def _wake_one(self) -> None:
        if self._waking or not self._jobs:
            return
        if self._sleepers:
            self._waking = True
            self._sleepers.pop().release()
        elif self._unstarted:
            with suppress(RuntimeError):  # the system allows no more threads, so the job waits
                threading.Thread(target=self._work, daemon=True).start()
                self._waking, self._unstarted = True, self._unstarted - 1

    def _work(self) -> None:
        asleep = threading.Lock()
        while True:
            asleep.acquire()
            with self._lock:
                self._waking = False
            while job := self._next_job(asleep):
                job()

    def _next_job(self, asleep: threading.Lock) -> Job | None:
        with self._lock:
            if not self._jobs:
                self._sleepers.append(asleep)
                return None
            job = self._jobs.popleft()
            self._wake_one()
            return job
