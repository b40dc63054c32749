"""Real hands over HTTP, against the floor, the `eventsourcing` library and the release."""

import secrets
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial

from msgspec.structs import astuple

from ops.client.api import Client
from ops.local.processes import LOOPBACK
from tests.bench.bench import Bench
from tests.bench.figures import Figure
from tests.bench.load import (
    CONNECTIONS,
    ORIGIN,
    Load,
    Turn,
    Visitor,
    drive,
    launch,
    like_a_hand,
    real_hand,
    whole_hand,
)
from tests.bench.release import RELEASE, running_release
from tests.bench.site import BUY_IN, DATABASES, PLAYERS, TABLE, Site, new_site
from tests.postgres_server import running_postgres

_PLAYS = ("purse", "seamless")
_OPTIONS = ("--rate-limit", "100000", "--cors-origin", ORIGIN)
_KEPT = "200"  # so that trimming is under way, as it is in any casino past its first day
_BASELINES = (sys.executable, "-m", "tests.bench.baselines")


Loads = dict[str, Load]  # by what was played


class _Casino:
    """A running server of any version, with players of both kinds seated."""

    def __init__(self, port: int, keys: dict[str, str], players: int, parts: ExitStack) -> None:
        self._port, self.lags = port, [0.0]
        self._operator, self._auditor = (
            parts.enter_context(closing(Client(f"http://{LOOPBACK}:{port}", keys[role])))
            for role in ("operator", "auditor")
        )
        self.visitors = {
            "purse": [self._seat(f"player-{number:03}") for number in range(players)],
            "seamless": [launch(self._operator, f"brand:{n}", "seamless") for n in range(players)],
        }

    def play(self, turns: dict[str, tuple[str, Turn]], seconds: float) -> Loads:
        """It ends when the worker has caught up, so that no other server pays for our backlog."""
        for visitor in self.visitors["purse"]:
            path = f"/v1/players/{visitor.id}"
            if (short := BUY_IN - self._operator.get(path)["stack"]) > BUY_IN // 4:
                self._operator.post(f"{path}/buy-ins", table=TABLE, amount=short)
        playing = threading.Event()
        playing.set()
        with ThreadPoolExecutor(1) as thread:
            watching = thread.submit(self._watch_lag, playing)
            try:
                return {
                    name: drive(self._port, self.visitors[play], turn, seconds)
                    for name, (play, turn) in turns.items()
                }
            finally:
                playing.clear()
                watching.result()

    def _watch_lag(self, playing: threading.Event) -> None:
        while playing.is_set() or self.lags[-1]:
            time.sleep(1)
            readers = self._auditor.get("/v1/reports/reconciliation")["readers"]
            self.lags.append(max(reader["seconds"] for reader in readers))
            if self.lags[-1] > 120:
                raise RuntimeError("The worker has stopped.")
        time.sleep(2)  # for the last checkpoint and trim

    def _seat(self, player_id: str) -> Visitor:
        operator, path = self._operator, f"/v1/players/{player_id}"
        commitment = operator.post("/v1/players", id=player_id)["player"]["commitment"]
        operator.post(f"{path}/deposits", amount=10**9, reference=secrets.token_hex(8))
        return Visitor(player_id, operator.post(f"{path}/tokens")["token"], commitment)


def measure(bench: Bench) -> Iterator[Figure]:
    shares = {}
    for database in DATABASES:
        loads, lag = _on(bench, database)
        shares[database] = loads["purse"].per_second / loads["floor"].per_second
        for play in _PLAYS:
            for figure in _against_the_release(loads, play):
                yield figure.about(f"{database}, {play}")
        for figure in (*_against_the_baselines(loads), lag):
            yield figure.about(database)
    for figure in _with_a_replica(bench, shares["sqlite"]):
        yield figure.about("sqlite, with a replica")


def _on(bench: Bench, database: str) -> tuple[Loads, Figure]:
    singly = {play: (play, real_hand) for play in _PLAYS}
    whole = {f"whole {play}": (play, whole_hand) for play in _PLAYS}
    as_released = {f"released {play}": turn for play, turn in singly.items()}
    with ExitStack() as parts:
        site = parts.enter_context(new_site(bench.folder / database, database=database))
        ours, released = _ours(bench, site, parts), _released(bench, site, parts)
        loads = _in_turn(
            bench,
            partial(ours.play, singly | whole),
            partial(released.play, as_released),
            _baseline(site, ours, "library", str(site.folder.path / "served.db")),
            _baseline(site, ours, "floor", site.casino.settings.redis_url),
        )
    return loads, _lag(ours)


def _against_the_release(loads: Loads, play: str) -> Iterator[Figure]:
    released = loads[f"released {play}"]
    yield _rate(f"single moves a second / {RELEASE}", loads[play], released, 1.1)
    whole, singly = loads[f"whole {play}"].hands_per_second, released.hands_per_second
    name = f"whole hands a second / in single moves at {RELEASE}"
    yield Figure(name, whole / singly, "at least", 2, f"{whole:.0f} against {singly:.0f} a second")


def _against_the_baselines(loads: Loads) -> Iterator[Figure]:
    load, bare = loads["purse"], loads["floor"]
    yield _rate("requests a second / eventsourcing", load, loads["library"], 1.5)
    yield _rate("requests a second / the floor", load, bare, 0.6)
    basis = f"{load.p99 * 1000:.0f} against {bare.p99 * 1000:.0f} ms"
    yield Figure("p99 / the floor", load.p99 / bare.p99, "at most", 3, basis)


def _with_a_replica(bench: Bench, share_without: float) -> Iterator[Figure]:
    with ExitStack() as parts:
        site = parts.enter_context(new_site(bench.folder / "replicated"))
        site.add_replica()
        ours = _ours(bench, site, parts, "--replicas", "1")
        floor = _baseline(site, ours, "waiting-floor", site.casino.settings.redis_url)
        loads = _in_turn(bench, partial(ours.play, {"purse": ("purse", real_hand)}), floor)
    name = "requests a second / a floor that waits"
    yield _rate(name, loads["purse"], loads["waiting-floor"], round(share_without, 2))
    yield _lag(ours)


def _ours(bench: Bench, site: Site, parts: ExitStack, *options: str) -> _Casino:
    options += ("--wallet-url", site.start_wallet())
    port = site.start_server("api", *site.command("serve", *_OPTIONS, *options))
    site.start("worker", *site.command("work", "--keep-events", _KEPT, *options))
    return _Casino(port, site.folder.credentials(), bench.size(PLAYERS, CONNECTIONS), parts)


def _released(bench: Bench, beside: Site, parts: ExitStack) -> _Casino:
    """It has a Redis, a database of the same kind and a wallet, all of its own."""
    options = [*_OPTIONS, "--keep-events", _KEPT, "--wallet-url", beside.start_wallet()]
    if beside.casino.settings.database_url:
        options += ["--database-url", parts.enter_context(running_postgres(on_disk=True)).url()]
    folder = beside.folder.path.with_suffix(".released")
    port, keys = parts.enter_context(running_release(folder, bench.versions["released"], *options))
    return _Casino(port, keys, bench.size(PLAYERS, CONNECTIONS), parts)


def _baseline(site: Site, like: _Casino, name: str, store: str) -> Callable[[float], Loads]:
    port = site.start_server(name, *_BASELINES, name, store)
    return lambda seconds: {name: drive(port, like.visitors["purse"], like_a_hand, seconds)}


def _in_turn(bench: Bench, *servers: Callable[[float], Loads]) -> Loads:
    """The medians, over rounds in which the servers take turns. A short one first warms them up."""
    rounds = [
        {name: load for play in servers for name, load in play(seconds).items()}
        for seconds in [1, *[bench.size(4, quick=1)] * bench.size(3, quick=1)]
    ][1:]
    figures = {name: [astuple(each[name]) for each in rounds] for name in rounds[0]}
    return {
        name: Load(*map(statistics.median, zip(*own, strict=True))) for name, own in figures.items()
    }


def _rate(name: str, ours: Load, other: Load, target: float) -> Figure:
    basis = f"{ours.per_second:.0f} against {other.per_second:.0f} a second"
    return Figure(name, ours.per_second / other.per_second, "at least", target, basis)


def _lag(casino: _Casino) -> Figure:
    name = "seconds that the worker is behind"
    return Figure(name, max(casino.lags), "at most", 5, "the worst seen")
