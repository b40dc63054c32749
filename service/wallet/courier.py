"""The pace at which a worker sends each wallet what it is owed.

Each wallet has threads and a pace of its own. Each player has their own time for the next try, and
calls run side by side. Players whom a wallet keeps failing take nothing from the others: a first
try has threads of its own and is never held back, and among retries the player with the fewest
failures goes first.
"""

import math
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor

from service.clock import Clock, unix_time

STEP_SECONDS = 0.25  # a wallet that is down gets one retry in this time, however much it is owed
_DOWN_AFTER_SECONDS = 5  # without an answer to any call

Times = Mapping[str, float]
"""The Unix time of the next try, for each player who is owed at one wallet."""

Deliver = Callable[[str], bool | None]
"""Makes one try for a player. It says whether the wallet answered, or None if it was not called."""


class Courier:
    """Makes the wallet calls that are due. `schedule` gives their times for each brand.

    A wallet gets up to `most` first tries at once, and as many retries.
    """

    def __init__(
        self, schedule: Callable[[], Mapping[str, Times]], deliver: Deliver, clock: Clock, most: int
    ) -> None:
        self._schedule, self._clock, self._one_is_idle = schedule, clock, threading.Event()
        self._lanes = defaultdict[str, _Lane](lambda: _Lane(deliver, most, self._one_is_idle))

    def step(self) -> bool:
        """Start the calls that are due, and wait a moment for them. False if there is none.

        The wait ends as soon as any one wallet has answered all of its calls.
        """
        schedule, now = self._schedule(), unix_time(self._clock())
        for brand in schedule.keys() | self._lanes.keys():
            self._lanes[brand].start(schedule.get(brand, {}), now)
        if not (busy := [lane for lane in self._lanes.values() if lane.calls]):
            return False
        self._one_is_idle.clear()
        if not any(lane.is_idle for lane in busy):
            self._one_is_idle.wait(STEP_SECONDS)
        for lane in busy:
            lane.collect(unix_time(self._clock()))
        return True


class _Lane:
    """The calls to one wallet. It sets `on_idle` when the last one under way ends."""

    def __init__(self, deliver: Deliver, most: int, on_idle: threading.Event) -> None:
        self._deliver, self._most, self._on_idle = deliver, most, on_idle
        self._threads = ThreadPoolExecutor(2 * most)
        self.calls: dict[str, Future[bool | None]] = {}
        self._failures: Counter[str] = Counter()
        self._answered_at = self._retried_at = -math.inf

    @property
    def is_idle(self) -> bool:
        return all(call.done() for call in list(self.calls.values()))

    def start(self, times: Times, now: float) -> None:
        for player in self._next_players(times, now):
            self.calls[player] = call = self._threads.submit(self._deliver, player)
            call.add_done_callback(self._ended)

    def collect(self, now: float) -> None:
        for player in [player for player, call in self.calls.items() if call.done()]:
            answered = self.calls.pop(player).result()
            if answered:
                self._answered_at = now
                del self._failures[player]
            elif answered is False:
                self._failures[player] += 1

    def _ended(self, _: object) -> None:
        if self.is_idle:
            self._on_idle.set()

    def _next_players(self, times: Times, now: float) -> list[str]:
        failures = self._failures
        for paid in failures.keys() - times.keys():
            del failures[paid]
        due = [player for player, at in times.items() if at <= now and player not in self.calls]
        due.sort(key=lambda player: (failures[player], times[player]))

        retrying = sum(player in failures for player in self.calls)
        room_for_first = max(self._most - (len(self.calls) - retrying), 0)
        first = [player for player in due if player not in failures][:room_for_first]
        retries = [player for player in due if player in failures][: self._most - retrying]
        if retries and now - self._answered_at > _DOWN_AFTER_SECONDS:
            if abs(now - self._retried_at) < STEP_SECONDS:
                return first
            retries, self._retried_at = retries[:1], now
        return first + retries
