"""Decisions that follow from the wallet's answers, or from the lack of one.

A command that reports the wallet's answer may come twice, or after another process has acted.
It then records nothing.
"""

from typing import Any, assert_never

from msgspec.structs import asdict, replace

from service.clock import Instant
from service.domain.events import player as events
from service.domain.events.player import Events
from service.domain.house.state import House
from service.domain.player import commands, play, refusals
from service.domain.player.dealer import Dealer, uuid_of
from service.domain.player.guards.account import check_seamless
from service.domain.player.guards.bets import check_bet
from service.domain.player.state import Player, Transaction, Wallet
from service.refusals import Refusal

WALLET_REFUSALS = (refusals.InsufficientFunds.code, refusals.WalletRefused.code)


def decide(player: Player, command: commands.WalletCommand, dealer: Dealer) -> Events:
    wallet = check_seamless(player)
    match command:
        case commands.PlaceBet(debit):
            request = wallet.request_for(debit)
            return _place(player, request, command, dealer) if request else []
        case commands.FailBet(debit, code, wallet_code):
            request = wallet.request_for(debit)
            return fail(player, request, dealer, code, wallet_code) if request else []
        case commands.ExpireBet():
            if wallet.request is None or dealer.now < wallet.request.deadline:
                return []
            return fail(player, wallet.request, dealer, refusals.WalletUnavailable.code)
        case commands.Confirm():
            return _confirm(wallet, command)
        case commands.NoteAlreadyClosed():
            sent = wallet.awaiting(command.id)
            if sent is None or sent.already_closed:
                return []
            return [events.WalletAlreadyClosed(**delivery_of(sent))]
        case commands.SettleByOtherMeans():
            owed = check_owed(player, command.id)
            return [events.SettledByOtherMeans(**delivery_of(owed), reason=command.reason)]
        case commands.ReportBalance(balance, asked_at):
            is_news = balance != wallet.balance and wallet.balance_seq <= asked_at
            return [events.WalletBalanceReported(balance)] if is_news else []
        case _:
            assert_never(command)


def obstacle(player: Player, request: events.BetRequested, house: House, at: Instant) -> str | None:
    """The code of the guard that forbids placing this bet now, if one does."""
    if play.committed_seed(player).key in house.retired:
        return refusals.StaleCommitment.code
    try:
        check_bet(player, house, request, at)
    except Refusal as refusal:
        return refusal.code
    return None


def check_owed(player: Player, transaction_id: str) -> Transaction:
    owed = check_seamless(player).owed
    if owed is None or owed.id != transaction_id:
        instead = f"It is owed the {owed.kind} {owed.id}." if owed else "It is owed nothing."
        raise refusals.NotOwed(f"The wallet of {player.id} is not owed that. {instead}")
    return owed


def delivery_of(sent: Transaction) -> dict[str, Any]:
    """The fields of `events.Delivery`."""
    return {"hand": sent.hand, "debit": sent.debit, "id": sent.id, "amount": sent.amount}


def _place(
    player: Player, request: events.BetRequested, command: commands.PlaceBet, dealer: Dealer
) -> Events:
    if dealer.now >= request.deadline:
        return fail(player, request, dealer, refusals.WalletUnavailable.code)
    if code := obstacle(player, request, dealer.house, dealer.now):
        return fail(player, request, dealer, code)
    wager = replace(request, house_seq=dealer.house.head.seq).wager_fields()
    placed = events.BetPlaced(**wager, debit=request.debit, balance=command.balance)
    return play.start_hand(player, placed, command.cash_out_at, dealer)


def fail(
    player: Player,
    request: events.BetRequested,
    dealer: Dealer,
    code: str,
    wallet_code: str | None = None,
) -> Events:
    seed = play.committed_seed(player)
    retirement = dealer.house.retired.get(seed.key)
    # The rollback's id is derived from the debit's. If a restore loses this event and the bet fails
    # again, the wallet gets the same id, and does not refund twice.
    rollback = None if code in WALLET_REFUSALS else uuid_of(f"rollback {request.debit}")
    failed = events.BetFailed(
        table=request.table,
        stake=request.stake,
        free=request.free,
        debit=request.debit,
        code=code,
        wallet_code=wallet_code,
        rollback=rollback,
        server_seed=None if retirement and retirement.lost else dealer.server_seed(seed),
        house_seq=dealer.house.head.seq,
        **asdict(dealer.commit(request.hand)),
    )
    return [failed]


def _confirm(wallet: Wallet, command: commands.Confirm) -> Events:
    sent = wallet.awaiting(command.id)
    if sent is None:
        return []
    confirmed = events.WalletConfirmed if sent is wallet.owed else events.WalletConfirmedLate
    return [confirmed(**delivery_of(sent), balance=command.balance)]
