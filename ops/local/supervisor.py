"""Keep the parts running: restart one that dies, rotate their logs, and stop them, last first."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import click

from ops.errors import CouldNotRun
from ops.local.log_rotation import rotate_if_large
from ops.local.processes import Process

_RESTART_SECONDS = 1  # the least time between two starts of one part


@dataclass
class _Part:
    name: str
    start: Callable[[], Process]
    process: Process
    started: float


class Supervisor:
    def __init__(self) -> None:
        self._parts: list[_Part] = []

    def add(self, name: str, start: Callable[[], Process]) -> Process:
        self._parts.append(_Part(name, start, start(), time.monotonic()))
        return self._parts[-1].process

    def watch(self, until: Callable[[], bool]) -> None:
        while not until():
            time.sleep(0.1)
            for part in self._parts:
                rotate_if_large(part.process.log)
                if not part.process.alive and time.monotonic() > part.started + _RESTART_SECONDS:
                    _restart(part)

    def close(self) -> None:
        while self._parts:
            self._parts.pop().process.stop()


def _restart(part: _Part) -> None:
    click.echo(f"{part.name} stopped; restarting it. Its log is {part.process.log}", err=True)
    part.process.stop()
    part.started = time.monotonic()
    try:
        part.process = part.start()
    except (CouldNotRun, OSError) as error:
        click.echo(str(error), err=True)
