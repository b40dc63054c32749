"""Run a player's command exactly once, whatever races, retries or lost replies it meets.

A command is decided on the player as this process last saw them, and appended only if the history
still ends there. That cached copy may be stale, so before a command is refused the player is read
from Redis again.
"""

import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct

from service.clock import Clock
from service.domain.events import player as events
from service.domain.events.records import Entry, seal
from service.domain.house.state import House
from service.domain.markets import Market, account_market, home_market, likely_market
from service.domain.player import commands
from service.domain.player.dealer import Dealer
from service.domain.player.decide import check_exists, decide, needs_new_seed
from service.domain.player.refusals import PlayerNotFound, ReferenceReused
from service.domain.player.state import Player
from service.log.envelope import CorruptLog, Origin, head_of, history_of
from service.log.origins import origin_of
from service.log.receipts import Mark
from service.projections.histories.reading import find_transfer, load_player
from service.refusals import Refusal, Unavailable
from service.store.house import HouseStore
from service.store.log import Declined, Log
from service.store.redis.indexes import fold
from service.store.refusals import Contended
from service.store.tampering import hold_rolled_back
from service.store.vault import Vault

RETIREMENT_ACTOR = "system:retire-seeds"

_ATTEMPTS = 100
_CACHED_PLAYERS = 20_000
_LOCKS = 1024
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


def _anyone(player: Player) -> None:
    pass


class Players:
    def __init__(self, log: Log, house: HouseStore, vault: Vault, clock: Clock) -> None:
        self._log, self._house, self._vault, self._clock = log, house, vault, clock
        self._cache: dict[str, tuple[Player, int]] = {}  # each with the epoch that it is from
        self._markets: dict[tuple[str, int], Market] = {}  # by id and epoch
        self._locks = [threading.Lock() for _ in range(_LOCKS)]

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
        admit: Admit = _anyone,
    ) -> Executed:
        """`admit` may refuse the caller. It is given the same player state that `decide` gets."""
        origin = origin_of(history_of(player_id), command, actor, key)
        with self._turn(player_id):
            known_seq = 0
            cached, epoch = self._cache.pop(player_id, (None, 0))
            if cached and epoch == self._log.watermarks.saved.epoch:
                outcome = self._attempt(cached, self._house_for(cached), command, origin, admit)
                if isinstance(outcome, Executed):
                    return outcome
                known_seq = cached.head.seq
            for _ in range(_ATTEMPTS):
                if executed := self._attempt_afresh(player_id, command, origin, admit, known_seq):
                    return executed
        raise Contended(f"Too many commands for {player_id} at once. Try again.")

    def _attempt_afresh(
        self,
        player_id: str,
        command: commands.PlayerCommand,
        origin: Origin,
        admit: Admit,
        known_seq: int,
    ) -> Executed | None:
        """Read the player from Redis and try. None if the player or the house changed meanwhile."""
        player, mark = load_player(self._log, player_id)
        if player.head.seq < known_seq:
            hold_rolled_back(self._log, history_of(player_id))
        admit(player)
        house = self._house_for(player)
        match outcome := self._attempt(player, house, command, origin, admit):
            case Executed():
                return outcome
            case None:
                # A grant records nothing only if it was made before.
                return Executed(player, mark, None, isinstance(command, commands.GrantFreeRounds))
            case Declined.STALE:
                return None
        if earlier := self._done_before(player_id, command, origin):
            return earlier
        if isinstance(outcome, Refusal) and self._house.refresh().latest.head == house.head:
            raise outcome
        return None

    def _attempt(
        self,
        player: Player,
        house: House,
        command: commands.PlayerCommand,
        origin: Origin,
        admit: Admit,
    ) -> Executed | Declined | Refusal | None:
        """A refusal is returned, not raised: the copy may be stale, or the command done before."""
        self._vault.signer(house)  # without it no receipt could be given, so nothing is stored
        try:
            admit(player)
            if needs_new_seed(player, command, house):
                # Replacing the seed is a separate command, because the caller's command may yet be
                # refused, and a refused command must store nothing.
                renew = commands.ReplaceRetiredSeed()
                system = origin_of(history_of(player.id), renew, RETIREMENT_ACTOR, None)
                self._append(player, house, renew, system)
                return Declined.STALE
            return self._append(player, house, command, origin)
        except Unavailable:
            raise
        except Refusal as refusal:
            return refusal

    def _append(
        self, player: Player, house: House, command: commands.PlayerCommand, origin: Origin
    ) -> Executed | Declined | None:
        """Decide the command and append its events.

        The result is None if it has nothing to record.
        """
        history, now = history_of(player.id), max(self._clock(), player.head.at)
        dealer = Dealer(house, now, self._vault.seed_key, _salt)
        decided = decide(player, command, dealer)
        if not decided:
            return None
        entries = seal(history, player.head, now, origin, decided)
        after, writes = fold(self._log.keys(history), self._log.streams.mac, player, entries)
        reference = decided[0].reference if isinstance(decided[0], events.Transfer) else ""
        position = self._log.append(entries, writes, reference, player.transfers)
        if isinstance(position, Declined):
            return position
        if len(self._cache) >= _CACHED_PLAYERS:
            self._cache.clear()
        self._cache[player.id] = after, house.epoch
        return Executed(after, self._log.mark(history, after.head, position), _hand_of(entries))

    def _house_for(self, player: Player) -> House:
        """The house to decide by. It is never older than the player's own `house_seq`."""
        house = self._house.current()
        return house if house.head.seq >= player.house_seq else self._house.refresh().latest

    def _done_before(
        self, player_id: str, command: commands.PlayerCommand, origin: Origin
    ) -> Executed | None:
        history = history_of(player_id)
        entries = self._log.written_by(history, origin)
        # Without a key, finding our own command id only means that its reply was lost.
        replayed = origin.request is not None or not entries
        entries = entries or self._same_transfer(player_id, command)
        if not entries:
            return None
        mark = self._log.mark(history, head_of(entries[-1]), entries[-1].position)
        return Executed(self.get(player_id)[0], mark, _hand_of(entries), replayed)

    def _same_transfer(self, player_id: str, command: commands.PlayerCommand) -> list[Entry]:
        if not isinstance(command, commands.TransferCommand):
            return []
        entry = find_transfer(self._log, player_id, command.reference)
        if entry and not commands.asks_for(command, entry.record.data):
            raise ReferenceReused(
                f"The reference {command.reference!r} belongs to another transfer,"
                f" event {entry.record.seq} of this player. Use a new one."
            )
        return [entry] if entry else []

    @contextmanager
    def _turn(self, player_id: str) -> Iterator[None]:
        """Run one player's commands one at a time in this process.

        This only saves retries. What keeps commands from conflicting is the append's check in
        Redis.
        """
        lock = self._locks[hash(player_id) % _LOCKS]
        if not lock.acquire(timeout=_LOCK_SECONDS):
            raise Contended(f"Earlier commands for {player_id} are still waiting. Try again.")
        try:
            yield
        finally:
            lock.release()


def _hand_of(entries: Sequence[Entry]) -> int | None:
    """The hand that a command played or ended, as its first event tells."""
    first = entries[0].record.data
    return first.hand if isinstance(first, events.HandEvent) else None


def _salt() -> str:
    return secrets.token_urlsafe(15)
