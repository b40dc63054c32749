"""A measured figure with its target, and how times are taken."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace


class Figure(Struct, frozen=True):
    """`basis` gives the measurements that `value` comes from."""

    name: str
    value: float
    bound: Literal["at least", "at most"]
    target: float
    basis: str

    @property
    def met(self) -> bool:
        return self.value >= self.target if self.bound == "at least" else self.value <= self.target

    def about(self, database: str) -> "Figure":
        return replace(self, name=f"{database}: {self.name}")

    def __str__(self) -> str:
        verdict = "met" if self.met else "MISSED"
        against = f"{self.bound} {self.target:g}"
        return f"{verdict:7}{self.name:60}{self.value:8.2f}  {against:14}{self.basis}"


def median_seconds(works: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """The works take turns, so that a slow spell of the machine falls on each alike."""
    taken = [[seconds(work) for work in works] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*taken, strict=True)]


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
