"""A measured figure with its target, and how times are taken."""

import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ops.local.processes import OWN_COMMAND
from tests.bench.release import RELEASE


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

    def about(self, case: str) -> "Figure":
        return replace(self, name=f"{case}: {self.name}")

    def __str__(self) -> str:
        verdict = "met" if self.met else "MISSED"
        against = f"{self.bound} {self.target:g}"
        return f"{verdict:7}{self.name:74}{self.value:8.2f}  {against:14}{self.basis}"


def speed_up(name: str, target: float, ours: float, released: float) -> Figure:
    basis = f"{ours:.2f} against {released:.2f} s of CPU"
    return Figure(f"{name}: speed / {RELEASE}", released / ours, "at least", target, basis)


def cpu_seconds(*argv: object, env: dict[str, str] | None = None, status: int = 0) -> float:
    """The processor time of one of our commands. That of Redis and PostgreSQL is not in it."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([*OWN_COMMAND, *map(str, argv)], env=env, capture_output=True, text=True)
    if done.returncode != status:
        raise RuntimeError(f"`{argv[0]}` exited with {done.returncode}. {done.stdout}{done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def median_seconds(works: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """The works take turns, so that a slow spell of the machine falls on each alike."""
    taken = [[seconds(work) for work in works] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*taken, strict=True)]


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
