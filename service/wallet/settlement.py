"""Deliver what a player's wallet is owed, and ask it for their balance.

The wallet applies each id once, so any process may deliver at any time, and as often as it likes.
"""

import random
from contextlib import suppress

import structlog
from msgspec.structs import replace

from service.casino import Casino
from service.clock import unix_time
from service.domain.player import commands
from service.domain.player.guards import check_seamless
from service.domain.player.refusals import WalletUnavailable
from service.domain.player.seamless import check_owed
from service.domain.player.state import Player, Transaction
from service.play.players import Executed
from service.refusals import Conflict, Refusal
from service.store.redis.deliveries import SHORTEST_WAIT_SECONDS, DeliveryIndex
from service.wallet.client import Accepted, Answer, ClosedBefore, NoAnswer, WalletClient

ACTOR = "system:wallet"
LONGEST_WAIT_SECONDS = 30


class NoWallet(Conflict):
    """The server was started without --wallet-url."""


class DeliveriesHeld(Conflict):
    """The log was restored, and nothing is sent to the wallet until ops resumes the house."""


def wallet_of(casino: Casino) -> WalletClient:
    if casino.wallet is None:
        raise NoWallet("Seamless play needs --wallet-url, on the API and on the workers.")
    return casino.wallet


def call_wallet(casino: Casino, player_id: str, sent: Transaction) -> Answer:
    answer = wallet_of(casino).send(player_id, sent, casino.house.current().money)
    if isinstance(answer, NoAnswer):
        structlog.get_logger().warning(
            "wallet call failed", call=sent.kind, id=sent.id, player=player_id, detail=answer.reason
        )
    return answer


def deliver(casino: Casino, player: Player, transaction_id: str) -> Executed:
    """Send what is owed, once, and record the answer. Raises WalletUnavailable if there is none."""
    owed = check_owed(player, transaction_id)
    if (house := casino.house.current()).held:
        raise DeliveriesHeld(house.why_held)
    answer = call_wallet(casino, player.id, owed)
    if isinstance(answer, Accepted):
        return casino.players.execute(player.id, commands.Confirm(owed.id, answer.balance), ACTOR)
    if isinstance(answer, ClosedBefore):
        return casino.players.execute(player.id, commands.NoteAlreadyClosed(owed.id), ACTOR)
    now, log = unix_time(casino.clock_guard()), casino.log
    next_try = now + _wait_after(now - unix_time(owed.since))
    DeliveryIndex(log.connection, log.shards).set_next_try(player.id, next_try)
    raise WalletUnavailable(f"{getattr(answer, 'reason', '')} The {owed.kind} is still owed.")


def _wait_after(seconds_owed: float) -> float:
    """Seconds until the next try: half the time owed so far, within bounds, with random jitter."""
    wait = min(max(seconds_owed / 2, SHORTEST_WAIT_SECONDS), LONGEST_WAIT_SECONDS)
    return wait * random.uniform(0.75, 1)


def try_once(casino: Casino, player: Player) -> Player:
    """The player after one try at what is owed, if anything is. Workers go on from there."""
    if player.wallet and player.wallet.owed:
        with suppress(Refusal):
            return deliver(casino, player, player.wallet.owed.id).player
    return player


def pay_out(casino: Casino, moved: Executed) -> Executed:
    """If the move has just ended a seamless hand, let its result wait for one try at the credit."""
    if moved.player.wallet is None or moved.replayed:
        return moved
    return replace(moved, player=try_once(casino, moved.player))


def refresh_balance(casino: Casino, player: Player, session: str | None, actor: str) -> Executed:
    check_seamless(player)
    answer = wallet_of(casino).balance(player.id, session, casino.house.current().money)
    if isinstance(answer, NoAnswer):
        raise WalletUnavailable(answer.reason)
    report = commands.ReportBalance(answer.balance, player.head.seq)
    return casino.players.execute(player.id, report, actor)
