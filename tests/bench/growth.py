"""A year's log against one a tenth of its size: whether requests and routine commands slow down.

Half of the players have a purse, and half are seamless.
"""

import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import count

from ops.admin.recovery import catch_up
from service.clock import day_of, later, now
from service.domain.events.player import Deposited
from service.domain.player import commands
from tests.bench.bench import Bench
from tests.bench.figures import Figure, cpu_seconds, median_seconds, seconds
from tests.bench.past import YEAR, play_a_year
from tests.bench.site import (
    DATABASES,
    Site,
    fresh_seed,
    new_site,
    next_move,
    options_for,
    side_by_side,
)

_PLAYERS = 5  # of each kind
_KEPT = 100
_DEPOSITOR = "player-000"
_EVENTS_A_DEPOSIT = 20
_EVENTS_A_DEBT = 100


def measure(bench: Bench) -> Iterator[Figure]:
    sizes = [bench.size(bench.events // 10, quick=3000), bench.events]
    with ExitStack() as parts:
        sites = {
            (size, name, database): parts.enter_context(
                new_site(bench.folder / name / database, _PLAYERS, database, _KEPT, YEAR, _PLAYERS)
            )
            for name, size in zip(("small", "large"), sizes, strict=True)
            for database in DATABASES
        }
        side_by_side(*((partial(_age, size), site) for (size, *_), site in sites.items()))
        for database in DATABASES:
            pair = [site for (*_, own), site in sites.items() if own == database]
            for figure in _request_figures(pair, bench.size(300, quick=5)):
                yield figure.about(database)
            for figure in _command_figures(pair, bench.size(3, quick=1)):
                yield figure.about(database)


def _age(events: int, site: Site) -> None:
    """One player's deposits, and the credits that are owed, grow with the log."""
    play_a_year(site, events)
    with site.unsynced():
        for number in range(events // _EVENTS_A_DEPOSIT):
            site.execute(_DEPOSITOR, Deposited(1, f"old-{number}", None))
        for player_id in (f"owed-{number}" for number in range(events // _EVENTS_A_DEBT)):
            site.execute(player_id, commands.EnsureAccount(seamless=True))
            while not site.players[player_id].wallet.owed:
                site.execute(player_id, next_move(site.players[player_id], fresh_seed()))
        catch_up(site.casino)
        site.catch_up()


def _request_figures(sites: list[Site], rounds: int) -> Iterator[Figure]:
    both = (_requests(site, site.start_api("--wallet-url", site.start_wallet())) for site in sites)
    for (name, at_small), (_, at_large) in zip(*both, strict=True):
        yield _growth(name, 1.2, *median_seconds([at_small, at_large], rounds))
    for site in sites:
        site.stop_processes()
        site.catch_up()


def _command_figures(sites: list[Site], rounds: int) -> Iterator[Figure]:
    """These are by the clock, so the time of Redis and of the database counts too."""

    def run(site: Site, *argv: object) -> None:
        cpu_seconds(*argv, *options_for(site.casino.settings))

    exports = [partial(run, site, "export", "--out", site.folder.path / "export") for site in sites]
    for export in exports:
        export()
    yield _growth("export with nothing new", 1.2, *median_seconds(exports, rounds))
    for site in sites:
        site.casino.log.connection.topology.primaries()[0].ask("FLUSHALL")
    for source in ("--from-database", "--adopt"):
        taken = (seconds(partial(run, site, "restore", source)) for site in sites)
        yield _growth(f"restore {source}", 1.5, *taken)


def _growth(name: str, most: float, small: float, large: float) -> Figure:
    basis = f"{large * 1000:.2f} against {small * 1000:.2f} ms"
    return Figure(f"{name}: at ten times the log", large / small, "at most", most, basis)


def _requests(site: Site, port: int) -> list[tuple[str, Callable[[], object]]]:
    players = [site.casino.players.get(player_id)[0] for player_id in site.players]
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
