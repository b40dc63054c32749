"""The pace at which a worker sends one wallet what it is owed.

Each player has their own time for the next try, and calls run side by side. Players whom the
wallet keeps failing take nothing from the others: a first try has threads of its own and is never
held back, and among retries the player with the fewest failures goes first.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait

from service.clock import Clock, unix_time

MOST_AT_ONCE = 32  # first tries, and as many retries
STEP_SECONDS = 0.25  # a wallet that is down gets one retry in this time, however much it is owed
_DOWN_AFTER_SECONDS = 5  # without an answer to any call


class Courier:
    """`schedule` gives the Unix time of the next try for each player who is owed at this wallet.

    `deliver` makes one try, and says whether the wallet answered, or None if it was not called.
    """

    def __init__(
        self,
        schedule: Callable[[], Mapping[str, float]],
        deliver: Callable[[str], bool | None],
        clock: Clock,
    ) -> None:
        self._schedule, self._deliver, self._clock = schedule, deliver, clock
        self._threads = ThreadPoolExecutor(2 * MOST_AT_ONCE)
        self._calls: dict[str, Future[bool | None]] = {}
        self._failures: Counter[str] = Counter()
        self._answered_at = self._retried_at = -math.inf

    def step(self) -> bool:
        """Start the calls that are due, and wait a moment for them. False if there is none."""
        for player in self._next_players():
            self._calls[player] = self._threads.submit(self._deliver, player)
        if not self._calls:
            return False
        wait(self._calls.values(), STEP_SECONDS)
        for player in [player for player, call in self._calls.items() if call.done()]:
            answered = self._calls.pop(player).result()
            if answered:
                self._answered_at = unix_time(self._clock())
                del self._failures[player]
            elif answered is False:
                self._failures[player] += 1
        return True

    def _next_players(self) -> list[str]:
        times, now = self._schedule(), unix_time(self._clock())
        failures = self._failures
        for paid in failures.keys() - times.keys():
            del failures[paid]
        due = [player for player, at in times.items() if at <= now and player not in self._calls]
        due.sort(key=lambda player: (failures[player], times[player]))

        retrying = sum(player in failures for player in self._calls)
        room_for_first = max(MOST_AT_ONCE - (len(self._calls) - retrying), 0)
        first = [player for player in due if player not in failures][:room_for_first]
        retries = [player for player in due if player in failures][: MOST_AT_ONCE - retrying]
        if retries and now - self._answered_at > _DOWN_AFTER_SECONDS:
            if abs(now - self._retried_at) < STEP_SECONDS:
                return first
            retries, self._retried_at = retries[:1], now
        return first + retries
