"""A progress bar on standard error, which leaves nothing behind and stays out of pipes and logs."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import track

_Step = TypeVar("_Step")


def progress_bar(steps: Iterable[_Step], stage: str, total: int) -> Iterable[_Step]:
    console = Console(stderr=True)
    return track(
        steps,
        f"{stage:26}",
        total,
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
