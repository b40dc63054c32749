"""Whether a seamless player's event follows from their history.

The log cannot show what the wallet answered. It does show that no bet was changed, or moved to
another seed, once the house knew its client seed, and that all that was owed is accounted for.
"""

from datetime import timedelta
from typing import assert_never

from msgspec.structs import astuple, replace

from service.clock import later
from service.domain.audit.authority import Who
from service.domain.audit.faults import FaultKind, Objection, illegal
from service.domain.audit.hands import check_seed
from service.domain.events import player as events
from service.domain.events.records import Record
from service.domain.house.state import House
from service.domain.player import guards, seamless
from service.domain.player.play import committed_seed
from service.domain.player.refusals import WalletUnavailable
from service.domain.player.state import Player
from service.domain.player.wallet_state import Transaction, Wallet

_WALLET_CODES = (*seamless.WALLET_REFUSALS, WalletUnavailable.code)
_LONGEST_REQUEST = timedelta(minutes=5)  # a later deadline would put off the rollback


def check_wallet_event(player: Player, event: events.WalletEvent, record: Record) -> None:
    """The rules that rest neither on the house nor on the cards."""
    if isinstance(event, events.SeamlessAccountOpened):
        return
    wallet = guards.check_seamless(player)
    match event:
        case events.BetRequested():
            guards.check_nothing_pending(wallet)
            if not record.at < event.deadline <= later(record.at, _LONGEST_REQUEST):
                raise illegal("The bet's deadline is not within 5 minutes after its request.")
        case events.SeamlessBetPlaced():
            requested = _request(wallet, event.debit).as_bet()
            if event.as_bet() != replace(requested, house_seq=event.house_seq):
                raise illegal("The bet that is placed is not the one that was requested.")
        case events.BetFailed():
            request = _request(wallet, event.debit)
            if record.actor == Who.WALLET and record.at < request.deadline:
                raise illegal("A worker fails the bet before its deadline.")
            _check_failure(player, request, event)
        case events.SeamlessHandSettled():
            if player.hand is None or player.hand.debit != event.debit:
                raise illegal(f"Hand {event.hand} was not staked by the debit {event.debit}.")
            _check_new_id(event.credit, event.debit)
        case events.WalletConfirmed() | events.SettledByOtherMeans():
            _check_delivery(event, wallet.owed)
        case events.WalletConfirmedLate():
            _check_delivery(event, wallet.settled_otherwise)
        case events.WalletAlreadyClosed():
            _check_delivery(event, wallet.awaiting(event.id))
        case events.WalletBalanceReported():
            pass
        case _:
            assert_never(event)


def check_cause(player: Player, failed: events.BetFailed, house: House, at: str) -> None:
    """A failure that blames a guard, or a lost key, must be borne out by the house as it stood."""
    request = _request(guards.check_seamless(player), failed.debit)
    obstacle = seamless.obstacle(player, request, house, at)
    if failed.code not in (*_WALLET_CODES, obstacle):
        raise illegal(f"The bet fails with {failed.code}, which does not apply to it.")
    retirement = house.retired.get(committed_seed(player).key)
    if failed.server_seed is None and not (retirement and retirement.lost):
        raise Objection(FaultKind.WRONG_SEED, "The bet fails without revealing its seed.")
    if failed.key not in house.seed_keys or failed.key in house.retired:
        raise Objection(FaultKind.WRONG_SEED, f"The house has no seed key {failed.key!r} in use.")


def _check_failure(player: Player, request: events.BetRequested, failed: events.BetFailed) -> None:
    if (failed.hand, failed.table, failed.stake) != (request.hand, request.table, request.stake):
        raise illegal("The bet that fails is not the one that was requested.")
    if (failed.rollback is None) != (failed.code in seamless.WALLET_REFUSALS):
        raise illegal("A rollback is owed unless, and only unless, the wallet itself refused.")
    _check_new_id(failed.rollback, failed.debit)
    commitment = committed_seed(player).commitment
    if failed.server_seed is not None:
        check_seed(failed.server_seed, commitment)
    if failed.commitment == commitment:
        raise Objection(FaultKind.WRONG_SEED, "The seed just revealed is committed to again.")


def _check_new_id(closing: str | None, debit: str) -> None:
    if closing == debit:
        raise illegal("The debit's id is used again, so the wallet would pay nothing.")


def _check_delivery(event: events.Delivery, sent: Transaction | None) -> None:
    if sent is None or astuple(event)[:4] != seamless.delivery_of(sent):
        raise illegal(f"The wallet was not owed the credit or rollback {event.id} as recorded.")


def _request(wallet: Wallet, debit: str) -> events.BetRequested:
    if request := wallet.request_for(debit):
        return request
    raise illegal(f"No bet waits for the debit {debit}.")
