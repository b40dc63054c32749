"""The commands that ops wait for, beside the release's, on the same log."""

import shutil
import statistics
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from tests.bench.bench import Bench, Sample
from tests.bench.figures import Figure, cpu_seconds, speed_up
from tests.bench.site import DATABASES, empty_stores, options_for

_TARGETS = {
    "restore": 1.5,
    "restore and reconcile": 1.5,
    "rebuild": 2,
    "a full export": 1,
    "export with nothing new": 1,
}


def measure(bench: Bench) -> Iterator[Figure]:
    helps = [[cpu_seconds("--help", env=env) for env in bench.versions.values()] for _ in range(3)]
    yield speed_up("--help", 4, *map(statistics.median, zip(*helps, strict=True)))
    for database, (play, sample) in product(DATABASES, bench.samples.items()):
        ours, released = (
            _seconds(bench.folder / f"{name}-{database}-{play}", sample, database, env)
            for name, env in bench.versions.items()
        )
        for work, target in _TARGETS.items():
            yield speed_up(work, target, ours[work], released[work]).about(f"{database}, {play}")


def _seconds(folder: Path, sample: Sample, database: str, env: dict[str, str]) -> dict[str, float]:
    with empty_stores(folder, database) as settings:
        shutil.copy(sample.secrets, folder)

        def run(*argv: object) -> float:
            return cpu_seconds(*argv, *options_for(settings), env=env)

        def export() -> float:
            """It takes about a second, so one run would be mostly noise."""
            return statistics.median(
                run("export", "--out", folder / f"export-{n}") for n in range(3)
            )

        restore = run("restore", sample.export)
        return {
            "restore": restore,
            # `reconcile` first does what a restore leaves to the workers.
            "restore and reconcile": restore + run("reconcile"),
            "rebuild": run("rebuild"),
            "a full export": export(),
            "export with nothing new": export(),
        }
