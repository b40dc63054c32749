"""Run a player's command exactly once, whatever races, retries or lost replies it meets.

A command is decided on the player as this process last saw them, and appended only if the history
still ends there. That cached copy may be stale, so before a command is refused the player is read
from Redis again.
"""

import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from weakref import WeakValueDictionary

import structlog
from msgspec import Struct

from service.clock import Clock
from service.domain.events import player as events
from service.domain.events.declaration import Who
from service.domain.events.records import Entry, seal
from service.domain.house.state import House
from service.domain.markets import Market, account_market, home_market, likely_market
from service.domain.player import commands
from service.domain.player.dealer import Dealer
from service.domain.player.decide import check_exists, decide, needs_new_seed
from service.domain.player.refusals import PlayerNotFound, ReferenceReused
from service.domain.player.state import Player
from service.log.envelope import CorruptLog, Origin, history_of
from service.log.origins import origin_of
from service.log.receipts import Mark
from service.projections.histories.reading import find_transfer, load_player
from service.refusals import Conflict, Refusal, Unavailable
from service.store.house import HouseStore
from service.store.log import Log, seq_written
from service.store.redis.indexes import fold
from service.store.refusals import Contended, IndexIncomplete
from service.store.tampering import hold_rolled_back
from service.store.vault import KeyMissing, Vault

_ATTEMPTS = 100
_CACHED_PLAYERS = 20_000
_LOCK_SECONDS = 5

Admit = Callable[[Player], None]


class Executed(Struct, frozen=True):
    """A command's result. `mark` is its last event, and `hand` the hand that it touched.

    For a replayed command, `player` is their current state, which may include later commands.
    """

    player: Player
    mark: Mark
    hand: int | None
    replayed: bool = False


class _Overtaken(Refusal):
    """Nothing was stored: the history has moved on, or it holds this command already."""


class Players:
    def __init__(self, log: Log, house: HouseStore, vault: Vault, clock: Clock) -> None:
        self._log, self._house, self._vault, self._clock = log, house, vault, clock
        self._cache: dict[str, tuple[Player, int]] = {}  # each with the epoch that it is from
        self._markets: dict[tuple[str, int], Market] = {}  # by id and epoch
        self._locks = WeakValueDictionary[str, threading.Lock]()  # of the players with a command

    def get(self, player_id: str) -> tuple[Player, Mark]:
        """The player as they stand now, and where their last event lies."""
        player, mark = load_player(self._log, player_id)
        check_exists(player)
        return player, mark

    def market_of(self, player_id: str) -> Market:
        """An account's brand and currency. They never change, so each is read once."""
        house = self._house.last_known()
        if len(house.brands) == len(house.currencies) == 1:
            return home_market(house)
        if known := self._markets.get((player_id, house.epoch)):
            return known
        try:
            market = account_market(home_market(house), self.get(player_id)[0])
        except (PlayerNotFound, CorruptLog):
            return likely_market(house, player_id)
        if len(self._markets) >= _CACHED_PLAYERS:
            self._markets.clear()
        self._markets[player_id, house.epoch] = market
        return market

    def execute(
        self,
        player_id: str,
        command: commands.PlayerCommand,
        actor: str,
        key: str | None = None,
        admit: Admit = lambda _: None,
    ) -> Executed:
        """Run a command. `admit` may refuse the caller, on the same state that `decide` gets."""
        origin = origin_of(history_of(player_id), command, actor, key)
        # Taking turns only saves retries. What keeps commands apart is the append's check in Redis.
        turn = self._locks.setdefault(player_id, threading.Lock())
        if not turn.acquire(timeout=_LOCK_SECONDS):
            raise Contended(f"Earlier commands for {player_id} are still waiting. Try again.")
        try:
            cached, epoch = self._cache.pop(player_id, (None, 0))
            if cached is None or epoch != self._log.watermarks.saved.epoch:
                return self._execute_afresh(player_id, 0, command, origin, admit)
            try:
                admit(cached)
                if executed := self._append(cached, self._house_for(cached), command, origin):
                    return executed
            except Refusal as refusal:
                if not _may_be_out_of_date(refusal):
                    raise
            return self._execute_afresh(player_id, cached.head.seq, command, origin, admit)
        finally:
            turn.release()

    def _execute_afresh(
        self,
        player_id: str,
        known_seq: int,
        command: commands.PlayerCommand,
        origin: Origin,
        admit: Admit,
    ) -> Executed:
        """Read the player from Redis and try, again whenever they or the house change meanwhile."""
        for _ in range(_ATTEMPTS):
            player, mark = load_player(self._log, player_id)
            if player.head.seq < known_seq:
                hold_rolled_back(self._log, history_of(player_id))
            admit(player)
            house = self._house_for(player)
            try:
                # A grant records nothing only if it was made before.
                idle = Executed(player, mark, None, isinstance(command, commands.GrantFreeRounds))
                return self._append(player, house, command, origin) or idle
            except Unavailable:
                raise
            except Refusal as refusal:
                if earlier := self._done_before(player, command, origin):
                    return earlier
                is_final = not isinstance(refusal, _Overtaken)
                if is_final and self._house.refresh().latest.head == house.head:
                    raise
        raise Contended(f"Too many commands for {player_id} at once. Try again.")

    def _append(
        self, player: Player, house: House, command: commands.PlayerCommand, origin: Origin
    ) -> Executed | None:
        """Decide the command and append its events. The result is None if it has none."""
        log, history = self._log, history_of(player.id)
        self._vault.signer(house)  # without it no receipt could be given, so nothing is stored
        if needs_new_seed(player, command, house):
            # Replacing the seed is a separate command, because the caller's command may yet be
            # refused, and a refused command must store nothing.
            renew = commands.ReplaceRetiredSeed()
            self._append(
                player, house, renew, origin_of(history, renew, Who.RETIRE_SEEDS.value, None)
            )
            raise _Overtaken
        now = max(self._clock(), player.head.at)
        if seq_written(origin.command, player.commands, self._clock):
            raise _Overtaken
        decided = decide(player, command, Dealer(house, now, self._vault.seed_key, _salt))
        if not decided:
            return None
        first = decided[0]
        if isinstance(first, events.Transfer) and find_transfer(log, player, first.reference):
            raise _Overtaken
        entries = seal(history, player.head, now, origin, decided)
        after, writes = fold(log.streams, log.keys(history), player, entries)
        if (mark := log.append(entries, writes)) is None:
            raise _Overtaken
        if len(self._cache) >= _CACHED_PLAYERS:
            self._cache.clear()
        self._cache[player.id] = after, house.epoch
        return Executed(after, mark, _hand_of(entries))

    def _house_for(self, player: Player) -> House:
        """The house to decide by. It is never older than the player's own `house_seq`."""
        house = self._house.current()
        return house if house.head.seq >= player.house_seq else self._house.refresh().latest

    def _done_before(
        self, player: Player, command: commands.PlayerCommand, origin: Origin
    ) -> Executed | None:
        seq = seq_written(origin.command, player.commands, self._clock)
        entries = self._log.written_by(history_of(player.id), origin, seq)
        # Without a key, finding our own command id only means that its reply was lost.
        replayed = origin.request is not None or not entries
        if not (entries := entries or self._same_transfer(player, command)):
            return None
        mark = self._log.mark_of(entries[-1])
        return Executed(self.get(player.id)[0], mark, _hand_of(entries), replayed)

    def _same_transfer(self, player: Player, command: commands.PlayerCommand) -> list[Entry]:
        if not isinstance(command, commands.TransferCommand):
            return []
        entry = find_transfer(self._log, player, command.reference)
        if entry and not commands.asks_for(command, entry.record.data):
            raise ReferenceReused(
                f"The reference {command.reference!r} belongs to another transfer,"
                f" event {entry.record.seq} of this player. Use a new one."
            )
        return [entry] if entry else []


@contextmanager
def one_of_many(player_id: str, failure: str) -> Iterator[None]:
    """Do a worker's task for one player, so that whatever stops it holds up no other player.

    A Conflict means that the task is no longer needed. An outage is logged as `failure`.
    """
    try:
        yield
    except Conflict:
        pass
    except Unavailable as error:
        structlog.get_logger().error(failure, player=player_id, detail=str(error))


def _may_be_out_of_date(refusal: Refusal) -> bool:
    """Whether the refusal may come from deciding on a stale, cached copy of the player.

    Indexes seem short if an older state was put back, and an old hand may need a key that is gone.
    """
    return isinstance(refusal, IndexIncomplete | KeyMissing) or not isinstance(refusal, Unavailable)


def _hand_of(entries: Sequence[Entry]) -> int | None:
    """The hand that a command played or ended, as its first event tells."""
    first = entries[0].record.data
    return first.hand if isinstance(first, events.HandEvent) else None


def _salt() -> str:
    return secrets.token_urlsafe(15)
