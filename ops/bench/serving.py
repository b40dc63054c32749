"""Real hands over HTTP, against the floor and against the `eventsourcing` library."""

import statistics
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ops.bench.figures import Figure
from ops.bench.load import Load, Visitor, drive, like_a_hand, real_hand
from ops.bench.site import Site, new_site
from service.app.reports.lag import lags as projections_lags
from service.app.reports.lag import slowest

_ROUNDS = 5
_SECONDS = 6


def measure(folder: Path) -> Iterator[Figure]:
    with new_site(folder / "serving") as site:
        api, baseline = site.start_api(), (sys.executable, "-P", "-m", "ops.bench.baselines")
        site.start("worker", *site.command("work"))
        floor = site.start_server("floor", *baseline, "floor", site.casino.settings.redis_url)
        library = site.start_server("library", *baseline, "library", str(folder / "served.db"))
        rounds = []
        for _ in range(1 + _ROUNDS):
            visitors = _visitors(site)
            ours, lag = _play(site, api, visitors)
            others = [drive(port, visitors, like_a_hand, _SECONDS) for port in (floor, library)]
            rounds.append((lag, ours, *others))
    lags, *loads = zip(*rounds[1:], strict=True)  # the first round only warms up
    yield from _figures(max(lags), *map(_median, loads))


def _figures(lag: float, ours: Load, floor: Load, library: Load) -> Iterator[Figure]:
    for name, other, target in (("the floor", floor, 0.6), ("eventsourcing", library, 1.5)):
        basis = f"{ours.per_second:.0f} against {other.per_second:.0f} a second"
        ratio = ours.per_second / other.per_second
        yield Figure(f"requests a second / {name}", ratio, "at least", target, basis)
    basis = f"{ours.p99 * 1000:.0f} against {floor.p99 * 1000:.0f} ms"
    yield Figure("p99 / the floor", ours.p99 / floor.p99, "at most", 3, basis)
    yield Figure("seconds that the workers fall behind", lag, "at most", 5, "the worst seen")


def _visitors(site: Site) -> list[Visitor]:
    """Every player, with a full stack."""
    casino, visitors = site.casino, []
    for player_id in site.players:
        player = site.players[player_id] = casino.players.get(player_id)[0]
        site.top_up(player_id)
        token = casino.tokens.issue(casino.house.current(), player, "staff:operator")["token"]
        visitors.append(Visitor(player_id, token, player.seed.commitment if player.seed else ""))
    return visitors


def _play(site: Site, port: int, visitors: list[Visitor]) -> tuple[Load, float]:
    """It ends when the worker has caught up, so that no baseline pays for our backlog."""
    casino, playing = site.casino, threading.Event()

    def worst_lag() -> float:
        lags = [0.0]
        while playing.is_set() or lags[-1]:
            time.sleep(1)
            lags.append(slowest(projections_lags(casino).values()).seconds)
            if lags[-1] > 120:
                raise RuntimeError("The worker has stopped.")
        return max(lags)

    with ThreadPoolExecutor(1) as thread:
        playing.set()
        lag = thread.submit(worst_lag)
        try:
            load = drive(port, visitors, real_hand, _SECONDS)
        finally:
            playing.clear()
    return load, lag.result()


def _median(loads: tuple[Load, ...]) -> Load:
    per_second = statistics.median(load.per_second for load in loads)
    return Load(per_second, statistics.median(load.p99 for load in loads))
