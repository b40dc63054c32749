"""Whether a seamless player's event follows from their history.

The log cannot show what the wallet answered. It does show that no bet was changed, or moved to
another seed, once the house knew its client seed, and that all that was owed is accounted for.
"""

from datetime import datetime, timedelta
from operator import attrgetter

from service.domain.audit.faults import FaultKind, Objection, illegal
from service.domain.audit.rules.hands import check_seed
from service.domain.events import player as events
from service.domain.events.declaration import Who
from service.domain.events.records import Record
from service.domain.house.state import House
from service.domain.player import seamless
from service.domain.player.guards import account
from service.domain.player.play import committed_seed
from service.domain.player.refusals import WalletUnavailable
from service.domain.player.state import Hand, Player, Transaction

_WALLET_CODES = (*seamless.WALLET_REFUSALS, WalletUnavailable.code)
_named_bet = attrgetter("hand", "table", "stake", "free")
# The house may change while the wallet answers, so a bet need not name its request's `house_seq`.
_wager = attrgetter(*(name for name in events.Wager.__struct_fields__ if name != "house_seq"))
_delivery = attrgetter(*events.Delivery.__struct_fields__)
_TO_THE_MINUTE = len("2026-03-04T12:00")
_LONGEST_REQUEST = timedelta(minutes=5)  # a later deadline would put off the rollback


def check_request(player: Player, request: events.BetRequested, at: str) -> None:
    account.check_nothing_pending(account.check_seamless(player))
    allowed = datetime.fromisoformat(request.deadline) - datetime.fromisoformat(at)
    if not timedelta() < allowed <= _LONGEST_REQUEST:
        raise illegal("The bet's deadline is not within 5 minutes after its request.")


def check_as_requested(player: Player, bet: events.BetPlaced) -> None:
    if _wager(bet) != _wager(_request(player, bet.debit)):
        raise illegal("The bet that is placed is not the one that was requested.")


def is_unchanged_since_request(player: Player, bet: events.BetPlaced, at: str) -> bool:
    """Whether the check of a bet's request still holds, so that its wager needs no second one.

    While the wallet answers, the player or the house may change, or a limit's period may end.
    """
    wallet = player.wallet
    if not (wallet and wallet.request and wallet.pending):
        return False
    return (
        wallet.pending.seq == player.head.seq
        and wallet.request.house_seq == bet.house_seq
        and wallet.pending.since[:_TO_THE_MINUTE] == at[:_TO_THE_MINUTE]
    )


def check_credit(hand: Hand, settled: events.HandSettled) -> None:
    """A payout goes back to where the stake came from."""
    if settled.debit is not None:
        if hand.bet.debit != settled.debit:
            raise illegal(f"Hand {settled.hand} was not staked by the debit {settled.debit}.")
        _check_new_id(settled.credit, settled.debit)
    elif hand.bet.debit is not None:
        raise illegal("A seamless hand is paid into a stack.")


def check_cause(player: Player, failed: events.BetFailed, house: House, at: str) -> None:
    """Check that the house, as it stood, bears out a failure that blames a guard or a lost key."""
    request = _request(player, failed.debit)
    obstacle = seamless.obstacle(player, request, house, at)
    if failed.code not in (*_WALLET_CODES, obstacle):
        raise illegal(f"The bet fails with {failed.code}, which does not apply to it.")
    retirement = house.retired.get(committed_seed(player).key)
    if failed.server_seed is None and not (retirement and retirement.lost):
        raise Objection(FaultKind.WRONG_SEED, "The bet fails without revealing its seed.")
    if failed.key not in house.seed_keys or failed.key in house.retired:
        raise Objection(FaultKind.WRONG_SEED, f"The house has no seed key {failed.key!r} in use.")


def check_failure(player: Player, failed: events.BetFailed, record: Record) -> None:
    request = _request(player, failed.debit)
    if record.actor == Who.WALLET and record.at < request.deadline:
        raise illegal("A worker fails the bet before its deadline.")
    if _named_bet(failed) != _named_bet(request):
        raise illegal("The bet that fails is not the one that was requested.")
    if (failed.rollback is None) != (failed.code in seamless.WALLET_REFUSALS):
        raise illegal("A rollback is owed unless, and only unless, the wallet itself refused.")
    _check_new_id(failed.rollback, failed.debit)
    commitment = committed_seed(player).commitment
    if failed.server_seed is not None:
        check_seed(failed.server_seed, commitment)
    if failed.commitment == commitment:
        raise Objection(FaultKind.WRONG_SEED, "The seed just revealed is committed to again.")


def check_delivery(event: events.Delivery, sent: Transaction | None) -> None:
    if sent is None or _delivery(sent) != _delivery(event):
        raise illegal(f"The wallet was not owed the credit or rollback {event.id} as recorded.")


def _check_new_id(closing: str | None, debit: str) -> None:
    if closing == debit:
        raise illegal("The debit's id is used again, so the wallet would pay nothing.")


def _request(player: Player, debit: str | None) -> events.BetRequested:
    if request := account.check_seamless(player).request_for(debit):
        return request
    raise illegal(f"No bet waits for the debit {debit}.")
