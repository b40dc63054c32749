"""Request rates, counted in each API process so that a refusal costs no trip to Redis."""

from limits import RateLimitItemPerSecond
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from service.api.auth import STAFF, Caller
from service.refusals import RateLimited

STAFF_FACTOR = 20  # one operator key may act for every player


class Throttle:
    def __init__(self, per_second: int) -> None:
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._usual = RateLimitItemPerSecond(per_second)
        self._staff = RateLimitItemPerSecond(per_second * STAFF_FACTOR)

    def count(self, caller: Caller) -> None:
        limit = self._staff if caller.role in STAFF else self._usual
        if not self._limiter.hit(limit, caller.role, caller.name):
            raise RateLimited(f"The limit is {limit.amount} requests a second. Wait, and retry.")
