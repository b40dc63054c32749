"""How a long computation lets its caller show progress."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

_Step = TypeVar("_Step")


class Progress(Protocol):
    def __call__(self, steps: Iterable[_Step], stage: str, total: int, /) -> Iterable[_Step]:
        """Pass on every step of one stage of the work."""


def unwatched(steps: Iterable[_Step], _stage: str, _total: int) -> Iterable[_Step]:
    return steps
