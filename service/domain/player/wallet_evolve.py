"""Fold a seamless player's events into their wallet. Like `evolve`, this checks no rule."""

from typing import assert_never

from msgspec.structs import replace

from service.domain.events import player as events
from service.domain.player.state import Player
from service.domain.player.wallet_state import Transaction, TransactionKind, Wallet


def evolve_wallet(player: Player, event: events.WalletEvent) -> Wallet:
    """The wallet after `event`. The caller has already moved `player.head` on to that event."""
    # `player.wallet` is None when one hand is rebuilt from its own events alone.
    wallet, seq = player.wallet or Wallet(), player.head.seq
    match event:
        case events.SeamlessAccountOpened():
            return wallet
        case events.BetRequested():
            wallet = replace(wallet, request=event, session=event.session)
            return _await(player, wallet, TransactionKind.DEBIT, event.debit, event)
        case events.SeamlessBetPlaced(balance=balance):
            return replace(wallet, request=None, pending=None, balance=balance, balance_seq=seq)
        case events.BetFailed(rollback=rollback):
            wallet = replace(wallet, request=None, pending=None)
            if rollback is None:
                return wallet
            return _await(player, wallet, TransactionKind.ROLLBACK, rollback, event)
        case events.SeamlessHandSettled():
            return replace(wallet, pending=_credit(player, wallet, event))
        case events.WalletConfirmed(balance=balance):
            return replace(wallet, pending=None, balance=balance, balance_seq=seq)
        case events.WalletAlreadyClosed():
            if wallet.owed and wallet.owed.id == event.id:
                return replace(wallet, pending=replace(wallet.owed, already_closed=True))
            return replace(wallet, settled_otherwise=None)
        case events.SettledByOtherMeans():
            return replace(wallet, pending=None, settled_otherwise=wallet.owed)
        case events.WalletConfirmedLate(balance=balance):
            return replace(wallet, settled_otherwise=None, balance=balance, balance_seq=seq)
        case events.WalletBalanceReported(balance):
            return replace(wallet, balance=balance, balance_seq=seq)
        case _:
            assert_never(event)


def _await(
    player: Player,
    wallet: Wallet,
    kind: TransactionKind,
    transaction_id: str,
    bet: events.BetRequested | events.BetFailed,
) -> Wallet:
    pending = Transaction(
        kind=kind,
        id=transaction_id,
        debit=bet.debit,
        amount=bet.stake,
        table=bet.table,
        hand=bet.hand,
        session=wallet.session,
        seq=player.head.seq,
        since=player.head.at,
    )
    return replace(wallet, pending=pending)


def _credit(player: Player, wallet: Wallet, settled: events.SeamlessHandSettled) -> Transaction:
    return Transaction(
        kind=TransactionKind.CREDIT,
        id=settled.credit,
        debit=settled.debit,
        amount=settled.payout,
        table=player.hand.bet.table if player.hand else "",
        hand=settled.hand,
        session=wallet.session,
        seq=player.head.seq,
        since=player.head.at,
        outcome=settled.outcome,
    )
