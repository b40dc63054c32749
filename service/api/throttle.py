"""Request rates, counted in each API process so that a refusal costs no trip to Redis.

The `limits` library's memory store starts a thread every 10 ms, which costs more than a deal.
"""

import time
from collections import Counter
from collections.abc import Callable

from service.http.auth import STAFF, Caller
from service.refusals import RateLimited

STAFF_FACTOR = 20  # one operator key may act for every player


class Throttle:
    """A count of requests in the current second.

    Racing threads may lose one, which does no harm.
    """

    def __init__(self, per_second: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_second, self._clock = per_second, clock
        self._second = 0
        self._counts: Counter[tuple[str, str]] = Counter()

    def count(self, caller: Caller) -> None:
        if (second := int(self._clock())) != self._second:
            self._second, self._counts = second, Counter()
        limit = self._per_second * (STAFF_FACTOR if caller.role in STAFF else 1)
        self._counts[caller.role, caller.name] += 1
        if self._counts[caller.role, caller.name] > limit:
            raise RateLimited(f"The limit is {limit} requests a second. Wait, and retry.")
