"""A store of its own for a benchmark, on a real Redis, and the hands that fill it."""

import multiprocessing
import secrets
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from ops.admin.stores import create_store
from ops.client.api import Client, is_up
from ops.local.folder import DataFolder
from ops.local.processes import LOOPBACK, OWN_COMMAND, Process, free_port
from ops.local.redis_program import find_server
from ops.local.redis_server import LocalRedis
from service.bootstrap import open_casino, with_clock
from service.casino import Casino
from service.clock import later, now
from service.domain.events.player import Deposited
from service.domain.player import commands
from service.domain.player.state import Player
from service.log.envelope import history_of
from service.recovery.new_store import Charter
from service.settings import KEEP_ALL, Settings
from service.store.redis.clock_key import record_use
from tests.postgres_server import running_postgres

PLAYERS = 200
STOP_AT = 4
TABLE = "ruby"
DATABASES = ("sqlite", "postgresql")
BUY_IN = 2000
STAKE = 15

_BY_STAFF = commands.OpenAccount | commands.EnsureAccount | commands.TransferCommand


class Site:
    def __init__(self, casino: Casino, parts: ExitStack) -> None:
        self.casino, self._parts = casino, parts
        self.folder = DataFolder(casino.settings.data_dir)
        self.players: dict[str, Player] = {}

    def start(self, name: str, *argv: str) -> Process:
        process = Process(argv, self.folder.logs / f"{name}.log")
        self._parts.callback(process.stop)
        return process

    def start_server(self, name: str, *argv: str) -> int:
        """The port, which is given to the server as `--port`."""
        port = free_port()
        process = self.start(name, *argv, "--port", str(port))
        process.wait_until(lambda: is_up(f"http://{LOOPBACK}:{port}"), 120)
        return port

    def command(self, *argv: str) -> list[str]:
        return [*OWN_COMMAND, *argv, "--data-dir", str(self.folder.path)]

    def start_api(self, *options: str) -> int:
        return self.start_server("api", *self.command("serve", "--rate-limit", "100000", *options))

    def start_wallet(self, delay: float = 0) -> str:
        """The URL of a wallet that agrees to each call after `delay` seconds."""
        port = self.start_server("wallet", sys.executable, "-m", "tests.bench.wallet", str(delay))
        return f"http://{LOOPBACK}:{port}/wallet"

    def stop_processes(self) -> None:
        self._parts.close()

    def client(self, port: int, role: str) -> Client:
        client = Client(f"http://{LOOPBACK}:{port}", self.folder.credentials()[role])
        return self._parts.enter_context(closing(client))

    def seat(self, purses: int, seamless: int) -> None:
        for number in range(purses + seamless):
            player_id = f"player-{number:03}"
            if number >= purses:
                self.execute(player_id, commands.EnsureAccount(seamless=True))
                continue
            self.execute(player_id, commands.OpenAccount())
            self.execute(player_id, Deposited(10**9, "first", None))
            self.execute(player_id, commands.BuyIn(TABLE, BUY_IN))

    def play_together(self, client_seed: Callable[[str], str] = lambda _: fresh_seed()) -> None:
        """One hand for each player, a command of each in turn."""
        playing = {player.id: player.hands_played for player in self.players.values()}
        while playing:
            for player_id, before in list(playing.items()):
                player = self.players[player_id]
                seed = "" if player.open_hand else client_seed(player_id)
                self.execute(player_id, next_move(player, seed))
                if (
                    player := self.players[player_id]
                ).hands_played > before and not player.open_hand:
                    del playing[player_id]

    def catch_up(self) -> None:
        """Do what a worker would."""
        self.casino.runner.catch_up()
        self.casino.checkpoints.sign()
        self.casino.trimmer.trim()

    def add_replica(self) -> None:
        """A second Redis that follows the first, and syncs each write as it does."""
        primary, own = urlsplit(self.casino.settings.redis_url), self.folder.path / "replica"
        own.mkdir()
        options = [f"--dir {own}", f"--port {free_port()}", f"--masterauth {primary.password}"]
        argv = " ".join([*options, f"--replicaof {LOOPBACK} {primary.port}"]).split()
        program, settings = find_server()[1], self.folder.redis / "redis.conf"
        replica = self.start("replica", str(program), str(settings), *argv)
        server = self.casino.log.connection.topology.primaries()[0]
        replica.wait_until(lambda: b"state=online" in server.ask("INFO", "replication"), 60)

    def execute(self, player_id: str, command: commands.PlayerCommand) -> None:
        actor = "staff:operator" if isinstance(command, _BY_STAFF) else history_of(player_id)
        key = secrets.token_hex(16)
        self.players[player_id] = self.casino.players.execute(player_id, command, actor, key).player

    @contextmanager
    def unsynced(self) -> Iterator[None]:
        """For setting up only: nothing is timed without fsync."""
        server = self.casino.log.connection.topology.primaries()[0]
        server.ask("CONFIG", "SET", "appendfsync", "no")
        yield
        server.ask("CONFIG", "SET", "appendfsync", "always")


def side_by_side(*jobs: tuple[Callable[[Site], Any], Site]) -> list[Any]:
    """What each function gives for its site. It is for setting up, which may use every core."""
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as processes:
        started = [
            processes.submit(_apart, work, site.casino.settings, list(site.players))
            for work, site in jobs
        ]
        return [each.result() for each in started]


def _apart(work: Callable[[Site], Any], settings: Settings, players: list[str]) -> Any:
    with closing(open_casino(settings)) as casino, ExitStack() as parts:
        site = Site(casino, parts)
        site.players = {player_id: casino.players.get(player_id)[0] for player_id in players}
        return work(site)


def options_for(settings: Settings) -> list[str]:
    """The options that lead a command of any version to these stores."""
    database = ["--database-url", settings.database_url] if settings.database_url else []
    return ["--data-dir", str(settings.data_dir), "--redis-url", settings.redis_url, *database]


def fresh_seed() -> str:
    return secrets.token_hex(16)


def next_move(player: Player, client_seed: str) -> commands.PlayerCommand:
    """Top up when short, bet, deal as far as STOP_AT, and cash out. A wallet agrees to all."""
    if hand := player.open_hand:
        row = hand.rows[-1].row
        deal, stop = commands.Deal(hand.number, row + 1), commands.CashOut(hand.number, row)
        return deal if row < STOP_AT else stop
    if (wallet := player.wallet) and wallet.pending:
        answered = commands.PlaceBet if wallet.request else commands.Confirm
        return answered(wallet.pending.id, BUY_IN)
    if not wallet and player.stack < STAKE:
        return commands.BuyIn(TABLE, BUY_IN - player.stack)
    commitment = player.seed.commitment if player.seed else ""
    return commands.Bet(STAKE, client_seed, commitment, TABLE if wallet else None)


@contextmanager
def empty_stores(path: Path, database: str) -> Iterator[Settings]:
    """A data folder's settings, while its Redis and database run."""
    folder = DataFolder(path)
    with folder.locked() as lock, ExitStack() as parts:
        redis = LocalRedis(folder, lock)
        parts.callback(redis.start().stop)
        url = (
            parts.enter_context(running_postgres(on_disk=True)).url()
            if database == "postgresql"
            else None
        )
        yield Settings(data_dir=path, redis_url=redis.url, database_url=url)


@contextmanager
def new_site(
    path: Path,
    purses: int = 0,
    database: str = "sqlite",
    keep_events: int | str = KEEP_ALL,
    age: timedelta = timedelta(),
    seamless: int = 0,
) -> Iterator[Site]:
    """The store was founded, and its players seated, `age` ago."""
    with empty_stores(path, database) as stores, ExitStack() as parts:
        settings = replace(stores, keep_events=keep_events)
        casino = parts.enter_context(closing(open_casino(settings)))
        processes = parts.enter_context(ExitStack())
        site = Site(with_clock(casino, lambda: later(now(), -age)), processes)
        create_store(site.casino, Charter(), None)
        site.seat(purses, seamless)
        site.casino = casino
        record_use(casino.log.connection, now())
        yield site
