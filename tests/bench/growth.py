"""A year's log against one a tenth of its size: whether requests and routine commands slow down."""

import random
import statistics
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path

from ops.admin.recovery import catch_up
from service.clock import day_of, later, now
from service.domain.player import commands
from tests.bench.figures import Figure, cpu_seconds, median_seconds
from tests.bench.paced import wallet_process
from tests.bench.past import YEAR, play_a_year
from tests.bench.site import DATABASES, Site, fresh_seed, new_site, next_move, options_for

_PLAYERS = 20
_KEPT = 100
_ROUNDS = 300
_DEPOSITOR = "player-000"
_EVENTS_A_DEPOSIT = 20
_EVENTS_A_DEBT = 100


def measure(folder: Path, events: int) -> Iterator[Figure]:
    for database in DATABASES:
        with ExitStack() as parts:
            wallet_url = parts.enter_context(wallet_process(0))
            sites = [
                _aged(folder / f"{database}-{size}", database, size, parts)
                for size in (events // 5, events * 2)
            ]
            for figure in (*_request_figures(sites, wallet_url), *_command_figures(sites)):
                yield figure.about(database)


def _aged(folder: Path, database: str, events: int, parts: ExitStack) -> Site:
    """One player's deposits, and the credits that are owed, grow with the log."""
    site = parts.enter_context(new_site(folder, _PLAYERS, database, _KEPT, YEAR))
    play_a_year(site, events)
    with site.unsynced():
        for number in range(events // _EVENTS_A_DEPOSIT):
            site.execute(_DEPOSITOR, commands.Deposit(1, f"old-{number}"))
        for player_id in (f"owed-{number}" for number in range(events // _EVENTS_A_DEBT)):
            site.execute(player_id, commands.EnsureAccount(seamless=True))
            while not site.players[player_id].wallet.owed:
                site.execute(player_id, next_move(site.players[player_id], fresh_seed()))
        catch_up(site.casino)
        site.catch_up()
    return site


def _request_figures(sites: list[Site], wallet_url: str) -> Iterator[Figure]:
    both = (_requests(site, site.start_api("--wallet-url", wallet_url)) for site in sites)
    for (name, at_small), (_, at_large) in zip(*both, strict=True):
        yield _growth(name, 1.2, *median_seconds([at_small, at_large], _ROUNDS))


def _command_figures(sites: list[Site]) -> Iterator[Figure]:
    def run(site: Site, *argv: object) -> float:
        return cpu_seconds(*argv, *options_for(site.casino.settings))

    exports = [partial(run, site, "export", "--out", site.folder.path / "export") for site in sites]
    later_runs = [[export() for export in exports] for _ in range(4)][1:]
    medians = map(statistics.median, zip(*later_runs, strict=True))
    yield _growth("export with nothing new", 1.2, *medians)
    yield _growth("restore --adopt", 1.5, *(run(site, "restore", "--adopt") for site in sites))


def _growth(name: str, most: float, small: float, large: float) -> Figure:
    basis = f"{large * 1000:.2f} against {small * 1000:.2f} ms"
    return Figure(f"{name}: at ten times the log", large / small, "at most", most, basis)


def _requests(site: Site, port: int) -> list[tuple[str, Callable[[], object]]]:
    players = list(site.players.values())[:_PLAYERS]
    operator, auditor = site.client(port, "operator"), site.client(port, "auditor")
    references, year = map(str, count()), {"from": day_of(later(now(), -YEAR))}

    def reading(path: str) -> Callable[[], object]:
        def read() -> object:
            player = random.choice(players)
            number = random.randint(21, player.hands_played)
            return auditor.get(f"/v1/players/{player.id}{path.format(number)}")

        return read

    def deposit() -> object:
        path = f"/v1/players/{_DEPOSITOR}/deposits"
        return operator.post(path, amount=1, reference=next(references))

    return [
        ("a hand", reading("/hands/{}")),
        ("a page of history", reading("/hands?limit=20&after={}")),
        ("a proof", reading("/hands/{}/proof")),
        ("a year's report", lambda: auditor.get("/v1/reports/reconciliation", **year)),
        ("a deposit", deposit),
        ("a page of what is owed", lambda: auditor.get("/v1/reports/owed")),
    ]
