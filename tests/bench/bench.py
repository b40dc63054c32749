"""What the benchmarks of one run share: their size, the two versions, and the sample logs."""

import tempfile
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path

from msgspec import Struct

from tests.bench.figures import cpu_seconds
from tests.bench.past import YEAR, play_a_year
from tests.bench.release import own_environment, release_environment
from tests.bench.site import PLAYERS, Site, new_site, options_for, side_by_side


class Sample(Struct, frozen=True):
    """A year of play by 200 players."""

    export: Path
    secrets: Path
    log_key: str


class Bench:
    """`folder` is emptied for each benchmark. `versions` has the environment that runs each."""

    def __init__(self, root: Path, events: int, quick: bool) -> None:
        self._root, self._quick = root, quick
        self.folder, self.events = root / "scratch", self.size(events, quick=3000)
        self.versions = {"ours": own_environment(), "released": release_environment(root)}

    def size(self, usual: int, quick: int) -> int:
        return quick if self._quick else usual

    @cached_property
    def samples(self) -> dict[str, Sample]:
        """One of purse play, and one of seamless play."""
        players = self.size(PLAYERS, quick=20)
        plays = {"purse": {"purses": players}, "seamless": {"seamless": players}}
        folder = Path(tempfile.mkdtemp(dir=self._root))  # a new one, if an earlier try crashed
        with ExitStack() as parts:
            sites = [
                parts.enter_context(new_site(folder / play, age=YEAR, **seated))
                for play, seated in plays.items()
            ]
            samples = side_by_side(*((partial(_sample, self.events), site) for site in sites))
        return dict(zip(plays, samples, strict=True))


def _sample(events: int, site: Site) -> Sample:
    play_a_year(site, events)
    site.catch_up()
    folder = site.folder.path
    cpu_seconds("export", "--out", folder / "export", *options_for(site.casino.settings))
    return Sample(folder / "export", folder / "secrets.json", site.folder.credentials()["log_key"])
