"""A year's log of ten million events against one of a million: whether requests slow down."""

import random
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from service.clock import day_of, later, now
from tests.bench.figures import Figure, median_seconds
from tests.bench.past import YEAR, play_a_year
from tests.bench.site import DATABASES, Site, new_site

_SMALL, _LARGE = 1_000_000, 10_000_000
_KEPT = 1000
_ROUNDS = 300


def measure(folder: Path) -> Iterator[Figure]:
    for database in DATABASES:
        for figure in measure_on(folder / database, database):
            yield figure.about(database)


def measure_on(folder: Path, database: str) -> Iterator[Figure]:
    with (
        new_site(folder / "small", database=database, keep_events=_KEPT, age=YEAR) as small,
        new_site(folder / "large", database=database, keep_events=_KEPT, age=YEAR) as large,
    ):
        play_a_year(small, _SMALL)
        play_a_year(large, _LARGE)
        for (name, at_small), (_, at_large) in zip(_requests(small), _requests(large), strict=True):
            before, after = median_seconds([at_small, at_large], _ROUNDS)
            basis = f"{after * 1000:.2f} against {before * 1000:.2f} ms"
            yield Figure(
                f"{name}: at 10,000,000 / 1,000,000", after / before, "at most", 1.2, basis
            )


def _requests(site: Site) -> list[tuple[str, Callable[[], object]]]:
    port, players = site.start_api(), list(site.players.values())
    operator, auditor = site.client(port, "operator"), site.client(port, "auditor")
    references, year = map(str, count()), {"from": day_of(later(now(), -YEAR))}

    def reading(path: str) -> Callable[[], object]:
        def read() -> object:
            player = random.choice(players)
            number = random.randint(21, player.hands_played)
            return auditor.get(f"/v1/players/{player.id}{path.format(number)}")

        return read

    def command() -> object:
        path = f"/v1/players/{random.choice(players).id}/deposits"
        return operator.post(path, amount=1, reference=next(references))

    return [
        ("a hand", reading("/hands/{}")),
        ("a page of history", reading("/hands?limit=20&after={}")),
        ("a proof", reading("/hands/{}/proof")),
        ("a year's report", lambda: auditor.get("/v1/reports/reconciliation", **year)),
        ("a command", command),
    ]
