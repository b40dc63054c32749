"""A store of its own for a benchmark, on a real Redis, and the hands that fill it."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from ops.admin.stores import create_store
from ops.client.api import Client, is_up
from ops.local.folder import DataFolder
from ops.local.processes import LOOPBACK, OWN_COMMAND, Process, free_port
from ops.local.redis_server import LocalRedis
from service.app.casino import Casino
from service.app.new_store import Charter
from service.bootstrap import open_casino
from service.domain.player import commands
from service.domain.player.state import Player
from service.log.envelope import history_of
from service.settings import Settings

PLAYERS = 200
STOP_AT = 4
TABLE = "ruby"
_BUY_IN = 2000
_STAKE = 15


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

    def start_api(self) -> int:
        return self.start_server("api", *self.command("serve", "--rate-limit", "100000"))

    def client(self, port: int, role: str) -> Client:
        client = Client(f"http://{LOOPBACK}:{port}", self.folder.credentials()[role])
        return self._parts.enter_context(closing(client))

    def seat(self, count: int) -> None:
        for player_id in (f"player-{number:03}" for number in range(count)):
            self.execute(player_id, commands.OpenAccount())
            self.execute(player_id, commands.Deposit(10**9, "first"))
            self.execute(player_id, commands.BuyIn(TABLE, _BUY_IN))

    def top_up(self, player_id: str) -> None:
        if (stack := self.players[player_id].stack) < _BUY_IN:
            self.execute(player_id, commands.BuyIn(TABLE, _BUY_IN - stack))

    def play_hand(self, player_id: str, client_seed: str | None = None) -> None:
        if self.players[player_id].stack < _STAKE:
            self.top_up(player_id)
        seed = self.players[player_id].seed
        bet = commands.Bet(_STAKE, client_seed or fresh_seed(), seed.commitment if seed else "")
        self.execute(player_id, bet)
        while hand := self.players[player_id].open_hand:
            row = hand.rows[-1].row
            deal, stop = commands.Deal(hand.number, row + 1), commands.CashOut(hand.number, row)
            self.execute(player_id, deal if row < STOP_AT else stop)

    def fill(self, events: int) -> None:
        """Play until the players have this many events, and let every reader catch up."""
        with self.unsynced():
            while sum(player.head.seq for player in self.players.values()) < events:
                for player_id in self.players:
                    self.play_hand(player_id)
            self.catch_up()

    def catch_up(self) -> None:
        self.casino.runner.catch_up()
        self.casino.checkpoints.sign()

    def execute(self, player_id: str, command: commands.PlayerCommand) -> None:
        by_staff = isinstance(command, commands.OpenAccount | commands.TransferCommand)
        actor = "staff:operator" if by_staff else history_of(player_id)
        key = secrets.token_hex(16)
        self.players[player_id] = self.casino.players.execute(player_id, command, actor, key).player

    @contextmanager
    def unsynced(self) -> Iterator[None]:
        """For setting up only: nothing is timed without fsync."""
        server = self.casino.log.connection.topology.primaries()[0]
        server.ask("CONFIG", "SET", "appendfsync", "no")
        yield
        server.ask("CONFIG", "SET", "appendfsync", "always")


def fresh_seed() -> str:
    return secrets.token_hex(16)


@contextmanager
def new_site(path: Path, players: int = PLAYERS) -> Iterator[Site]:
    folder = DataFolder(path)
    with folder.locked() as lock, ExitStack() as parts:
        redis = LocalRedis(folder, lock)
        parts.callback(redis.start().stop)
        casino = open_casino(Settings(data_dir=path, redis_url=redis.url))
        parts.callback(casino.close)
        create_store(casino, Charter(), None)
        site = Site(casino, parts)
        site.seat(players)
        yield site
