"""Real hands over HTTP, against the floor, the `eventsourcing` library and the release."""

import secrets
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from msgspec.structs import astuple

from ops.client.api import Client
from ops.local.processes import LOOPBACK
from tests.bench.figures import Figure
from tests.bench.load import ORIGIN, Load, Turn, Visitor, drive, like_a_hand, real_hand, whole_hand
from tests.bench.release import RELEASE, running_release
from tests.bench.site import BUY_IN, DATABASES, PLAYERS, TABLE, Site, new_site
from tests.postgres_server import running_postgres

_ROUNDS = 3
_SECONDS = 6
_OPTIONS = ("--rate-limit", "100000", "--cors-origin", ORIGIN)
_KEPT = "200"  # so that trimming is under way, as it is in any casino past its first day
_BASELINES = (sys.executable, "-m", "tests.bench.baselines")


class _Casino:
    """A running server of any version, with its players seated."""

    def __init__(self, port: int, keys: dict[str, str], parts: ExitStack) -> None:
        self._port, self.lags = port, [0.0]
        self._operator, self._auditor = (
            parts.enter_context(closing(Client(f"http://{LOOPBACK}:{port}", keys[role])))
            for role in ("operator", "auditor")
        )
        self.visitors = [self._seat(f"player-{number:03}") for number in range(PLAYERS)]

    def play(self, turn: Turn = real_hand) -> Load:
        """It ends when the worker has caught up, so that no other server pays for our backlog."""
        for visitor in self.visitors:
            path = f"/v1/players/{visitor.id}"
            if (short := BUY_IN - self._operator.get(path)["stack"]) > BUY_IN // 2:
                self._operator.post(f"{path}/buy-ins", table=TABLE, amount=short)
        playing = threading.Event()
        playing.set()
        with ThreadPoolExecutor(1) as thread:
            watching = thread.submit(self._watch_lag, playing)
            try:
                return drive(self._port, self.visitors, turn, _SECONDS)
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


def measure(folder: Path) -> Iterator[Figure]:
    for database in DATABASES:
        for figure in _on(folder / database, database):
            yield figure.about(database)


def measure_whole_hands(folder: Path) -> Iterator[Figure]:
    """Hands with `cash_out_at`, against the same hands in single moves at the release."""
    with ExitStack() as parts:
        ours = _ours(parts.enter_context(new_site(folder / "plain", 0)), parts)
        released = _released(folder, parts)
        loads = _in_turn(lambda: ours.play(whole_hand), released.play)
    whole, singly = (load.hands_per_second for load in loads)
    basis = f"{whole:.0f} against {singly:.0f} a second"
    name = f"hands a second / single moves at {RELEASE}"
    yield Figure(name, whole / singly, "at least", 2, basis)


def _on(folder: Path, database: str) -> Iterator[Figure]:
    with ExitStack() as parts:
        site = parts.enter_context(new_site(folder / "plain", 0, database))
        ours = _ours(site, parts)
        theirs = parts.enter_context(running_postgres()).url() if database != "sqlite" else None
        released = _released(folder, parts, *(["--database-url", theirs] if theirs else []))
        library = _baseline(site, ours, "library", str(folder / "served.db"))
        floor = _baseline(site, ours, "floor", site.casino.settings.redis_url)
        load, old, by_library, bare = _in_turn(ours.play, released.play, library, floor)
    yield _rate(f"requests a second / {RELEASE}", load, old, 1.1)
    yield _rate("requests a second / eventsourcing", load, by_library, 1.5)
    yield (share := _rate("requests a second / the floor", load, bare, 0.6))
    basis = f"{load.p99 * 1000:.0f} against {bare.p99 * 1000:.0f} ms"
    yield Figure("p99 / the floor", load.p99 / bare.p99, "at most", 3, basis)
    yield _lag("seconds that the worker is behind", ours)

    with ExitStack() as parts:
        site = parts.enter_context(new_site(folder / "replicated", 0, database))
        site.add_replica()
        ours = _ours(site, parts, "--replicas", "1")
        floor = _baseline(site, ours, "waiting-floor", site.casino.settings.redis_url)
        load, bare = _in_turn(ours.play, floor)
    yield _rate("with a replica / a floor that waits", load, bare, round(share.value, 2))
    yield _lag("seconds that it is behind with a replica", ours)


def _ours(site: Site, parts: ExitStack, *options: str) -> _Casino:
    port = site.start_server("api", *site.command("serve", *_OPTIONS, *options))
    site.start("worker", *site.command("work", "--keep-events", _KEPT, *options))
    return _Casino(port, site.folder.credentials(), parts)


def _released(folder: Path, parts: ExitStack, *options: str) -> _Casino:
    running = running_release(folder / "old", *_OPTIONS, "--keep-events", _KEPT, *options)
    return _Casino(*parts.enter_context(running), parts)


def _baseline(site: Site, like: _Casino, name: str, store: str) -> Callable[[], Load]:
    port = site.start_server(name, *_BASELINES, name, store)
    return lambda: drive(port, like.visitors, like_a_hand, _SECONDS)


def _in_turn(*servers: Callable[[], Load]) -> list[Load]:
    """Each server's median, over rounds in which they take turns. The first only warms up."""
    rounds = [[play() for play in servers] for _ in range(1 + _ROUNDS)][1:]
    figures = (zip(*map(astuple, own), strict=True) for own in zip(*rounds, strict=True))
    return [Load(*map(statistics.median, own)) for own in figures]


def _rate(name: str, ours: Load, other: Load, target: float) -> Figure:
    basis = f"{ours.per_second:.0f} against {other.per_second:.0f} a second"
    return Figure(name, ours.per_second / other.per_second, "at least", target, basis)


def _lag(name: str, casino: _Casino) -> Figure:
    return Figure(name, max(casino.lags), "at most", 5, "the worst seen")
