"""A year's log against one a tenth of its size: whether requests and routine commands slow down.

Half of the players have a purse, and half are seamless.
"""

import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, count
from pathlib import Path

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
from tests.bench.upgrade import next_environment, seconds_until_a_bet

_PLAYERS = 5  # of each kind
_KEPT = 100
_DEPOSITOR = "player-000"
_EVENTS_A_DEPOSIT = 20
_EVENTS_A_DEBT = 100

Requests = dict[str, Callable[[], object]]  # by name


def measure(bench: Bench) -> Iterator[Figure]:
    sizes = {"small": bench.size(bench.events // 10, quick=3000), "large": bench.events}
    with ExitStack() as parts:
        pairs = {
            database: [_new(bench.folder / database / name, database, parts) for name in sizes]
            for database in DATABASES
        }

        def to_each(work: Callable[[int, Site], None]) -> None:
            both = (zip(sizes.values(), pair, strict=True) for pair in pairs.values())
            side_by_side(*((partial(work, size), site) for size, site in chain(*both)))

        ports = {
            site: site.start_api("--wallet-url", site.start_wallet())
            for site in chain(*pairs.values())
        }
        for prepare, requests in ((_age, _requests), (_run_up_debts, _requests_for_debts)):
            to_each(prepare)
            for database, pair in pairs.items():
                small, large = (requests(site, ports[site]) for site in pair)
                for name in small:
                    taken = median_seconds([small[name], large[name]], bench.size(200, quick=5))
                    yield _growth(name, 1.2, *taken).about(database)
        for site in ports:
            site.stop_processes()
            catch_up(site.casino)
            site.catch_up()
        upgraded = next_environment(bench.folder / "next")
        for database, pair in pairs.items():
            for figure in _command_figures(pair, bench.size(3, quick=1)):
                yield figure.about(database)
            taken = (seconds_until_a_bet(site, _DEPOSITOR, upgraded) for site in pair)
            yield _growth("an upgrade, until a bet", 1.5, *taken).about(database)


def _new(folder: Path, database: str, parts: ExitStack) -> Site:
    return parts.enter_context(new_site(folder, _PLAYERS, database, _KEPT, YEAR, _PLAYERS))


def _age(events: int, site: Site) -> None:
    """One player's deposits grow with the log."""
    play_a_year(site, events)
    with site.unsynced():
        for number in range(events // _EVENTS_A_DEPOSIT):
            site.execute(_DEPOSITOR, Deposited(1, f"old-{number}", None))
        site.catch_up()


def _run_up_debts(events: int, site: Site) -> None:
    """This comes after the year's report is timed, since that lists each debt as a break."""
    with site.unsynced():
        for player_id in (f"owed-{number}" for number in range(events // _EVENTS_A_DEBT)):
            site.execute(player_id, commands.EnsureAccount(seamless=True))
            while not site.players[player_id].wallet.owed:
                site.execute(player_id, next_move(site.players[player_id], fresh_seed()))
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


def _requests(site: Site, port: int) -> Requests:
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

    return {
        "a hand": reading("/hands/{}"),
        "a page of history": reading("/hands?limit=20&after={}"),
        "a proof": reading("/hands/{}/proof"),
        "a year's report": lambda: auditor.get("/v1/reports/reconciliation", **year),
        "a deposit": deposit,
    }


def _requests_for_debts(site: Site, port: int) -> Requests:
    """The page is full at either size."""
    auditor = site.client(port, "auditor")
    return {"a page of what is owed": lambda: auditor.get("/v1/reports/owed", limit=20)}
