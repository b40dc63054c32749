"""Deliver what a player's wallet is owed, and ask it for their balance.

The wallet applies each id once, so any process may deliver at any time, and as often as it likes.
"""

import random
from collections import defaultdict
from contextlib import suppress

import structlog
from msgspec.structs import replace

from service.clock import Clock, unix_time
from service.domain.brands import MAIN
from service.domain.events.declaration import Who
from service.domain.player import commands
from service.domain.player.guards.account import check_seamless
from service.domain.player.refusals import WalletUnavailable
from service.domain.player.seamless import check_owed
from service.domain.player.state import Player, Transaction
from service.play.players import Executed, Players
from service.refusals import Conflict, Refusal
from service.store.house import HouseStore
from service.store.log import Log
from service.store.redis.deliveries import CALL_SECONDS, SHORTEST_WAIT_SECONDS
from service.wallet.client import Accepted, Answer, ClosedBefore, NoAnswer
from service.wallet.courier import Courier
from service.wallet.wallets import Wallets

_LONGEST_WAIT_SECONDS = 30


class DeliveriesHeld(Conflict):
    """The log was restored, and nothing is sent to the wallet until ops resumes the house."""


class Settlement:
    """Delivers what wallets are owed. `clock` must be checked: a fast one would delay retries."""

    def __init__(
        self, log: Log, house: HouseStore, players: Players, wallets: Wallets, clock: Clock
    ) -> None:
        self._log, self._house, self._players = log, house, players
        self._wallets, self._clock = wallets, clock
        self._older_than_brand: set[str] = set()  # ids such as uk:42 that belong to the main brand

    def send(self, player: Player, sent: Transaction) -> Answer:
        money = self._house.current().money_of(player)
        answer = self._wallets.client(player.brand).send(player.id, sent, money)
        if isinstance(answer, NoAnswer):
            structlog.get_logger().warning(
                "wallet call failed",
                call=sent.kind,
                id=sent.id,
                player=player.id,
                detail=answer.reason,
            )
        return answer

    def deliver(self, player: Player, transaction_id: str) -> Executed:
        """Send what is owed, once, and record the answer. No answer raises WalletUnavailable."""
        owed = check_owed(player, transaction_id)
        if (house := self._house.current()).held:
            raise DeliveriesHeld(house.why_held)
        answer = self.send(player, owed)
        if isinstance(answer, Accepted):
            return self._players.execute(
                player.id, commands.Confirm(owed.id, answer.balance), Who.WALLET.value
            )
        if isinstance(answer, ClosedBefore):
            return self._players.execute(
                player.id, commands.NoteAlreadyClosed(owed.id), Who.WALLET.value
            )
        now = unix_time(self._clock())
        next_try = now + _wait_after(now - unix_time(owed.since))
        self._log.deliveries.set_next_try(player.id, next_try)
        raise WalletUnavailable(f"{getattr(answer, 'reason', '')} The {owed.kind} is still owed.")

    def try_once(self, player: Player) -> Player:
        """The player after one try at what is owed, if anything is. Workers go on from there."""
        if player.wallet and player.wallet.owed:
            with suppress(Refusal):
                return self.deliver(player, player.wallet.owed.id).player
        return player

    def pay_out(self, moved: Executed) -> Executed:
        """Try the credit of a seamless hand that this move has ended, and give the new result."""
        if moved.player.wallet is None or moved.replayed:
            return moved
        return replace(moved, player=self.try_once(moved.player))

    def refresh_balance(self, player: Player, session: str | None, actor: str) -> Executed:
        check_seamless(player)
        money = self._house.current().money_of(player)
        answer = self._wallets.client(player.brand).balance(player.id, session, money)
        if isinstance(answer, NoAnswer):
            raise WalletUnavailable(answer.reason)
        report = commands.ReportBalance(answer.balance, player.head.seq)
        return self._players.execute(player.id, report, actor)

    def courier(self, pace: Clock, most_at_once: int = 32) -> Courier:
        """A worker's deliveries. `pace` only spaces them out, so it may be an unchecked clock."""
        return Courier(self._schedule, self._try_if_due, pace, most_at_once)

    def _schedule(self) -> dict[str, dict[str, float]]:
        """The tries of each brand, going by ids, so that no player has to be read for it."""
        schedule: dict[str, dict[str, float]] = defaultdict(dict)
        if (brands := self._wallets.urls) and not self._house.current().held:
            for player_id, at in self._log.deliveries.tries().items():
                prefix = player_id.partition(":")[0]
                is_own = prefix in brands and player_id not in self._older_than_brand
                schedule[prefix if is_own else MAIN][player_id] = at
        return schedule

    def _try_if_due(self, player_id: str) -> bool | None:
        now, index = unix_time(self._clock()), self._log.deliveries
        if not index.claim(player_id, now, now + CALL_SECONDS):
            return None
        try:
            player = self._players.get(player_id)[0]
            if not (player.wallet and player.wallet.owed):
                return None
            if player.brand == MAIN and player_id.partition(":")[0] in self._wallets.urls:
                self._older_than_brand.add(player_id)
            self.deliver(player, player.wallet.owed.id)
        except WalletUnavailable:
            return False
        except Refusal as error:
            structlog.get_logger().error("not delivered", player=player_id, detail=str(error))
            index.set_next_try(player_id, now + _LONGEST_WAIT_SECONDS)
            return None
        return True


def _wait_after(seconds_owed: float) -> float:
    """Seconds until the next try: half the time owed so far, within bounds, with random jitter."""
    wait = min(max(seconds_owed / 2, SHORTEST_WAIT_SECONDS), _LONGEST_WAIT_SECONDS)
    return wait * random.uniform(0.75, 1)
