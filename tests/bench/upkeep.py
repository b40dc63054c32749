"""The commands that ops and auditors wait for, beside the release's, on the same log."""

import os
import shutil
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from tests.bench.figures import Figure, cpu_seconds, speed_up
from tests.bench.past import YEAR, play_a_year
from tests.bench.release import release_environment
from tests.bench.site import DATABASES, empty_stores, new_site, options_for

_TARGETS = {"restore": 1.5, "rebuild": 2, "a full export": 1}


def measure(folder: Path, events: int) -> Iterator[Figure]:
    versions = {"ours": dict(os.environ), "released": release_environment(folder)}
    yield speed_up("--help", 4, *(cpu_seconds("--help", env=env) for env in versions.values()))
    keys = {play: _exported(folder / play, events, play) for play in ("purse", "seamless")}
    for play, key in keys.items():
        verify = ("verify", folder / play / "export", "--log-key", key, "--processes=1")
        taken = (cpu_seconds(*verify, env=env) for env in versions.values())
        yield speed_up("verify", 1.5, *taken).about(play)
    for play, database in product(keys, DATABASES):
        ours, released = (
            _seconds(folder / play, f"{name}-{database}", database, env)
            for name, env in versions.items()
        )
        for work, target in _TARGETS.items():
            yield speed_up(work, target, ours[work], released[work]).about(f"{database}, {play}")


def _exported(folder: Path, events: int, play: str) -> str:
    """Leave a store and its export in `folder`, and give the log key."""
    with new_site(folder / "store", age=YEAR, seamless=play == "seamless") as site:
        play_a_year(site, events)
        cpu_seconds("export", "--out", folder / "export", *options_for(site.casino.settings))
        return site.folder.credentials()["log_key"]


def _seconds(folder: Path, name: str, database: str, env: dict[str, str]) -> dict[str, float]:
    with empty_stores(folder / name, database) as settings:
        shutil.copy(folder / "store" / "secrets.json", settings.data_dir)
        works = {
            "restore": ("restore", folder / "export"),
            "rebuild": ("rebuild",),
            "a full export": ("export", "--out", folder / f"{name}-export"),
        }
        return {
            work: cpu_seconds(*argv, *options_for(settings), env=env)
            for work, argv in works.items()
        }
