"""Which transfers an account may take."""

from typing import assert_never

from service.clock import Instant
from service.domain.events import player as events
from service.domain.events.player import LimitKind
from service.domain.money import Money
from service.domain.player import refusals
from service.domain.player.guards import account
from service.domain.player.state import Player
from service.refusals import Conflict, InvalidValue

MAX_BALANCE = 10**15  # well inside what a JavaScript client holds exactly


def check(player: Player, transfer: events.TransferEvent, at: Instant, money: Money) -> None:
    if not isinstance(transfer, events.LostCallBooked):
        account.check_has_purse(player)
    match transfer:
        case events.Deposited(amount):
            account.check_may_play(player, at)
            account.check_limit(player, LimitKind.DEPOSIT, amount, at, money)
        case events.Withdrawn():
            account.check_not_suspended_by_ops(player)
        case events.Adjusted():
            pass
        case events.DepositBooked(amount):
            _check_fits(player, amount, money)
            if transfer.to_return != (part := to_return(player, amount, at)):
                raise Conflict(f"The part of the deposit to return is {money.words(part)}.")
        case events.ChargedBack():
            _check_chargeback(player, transfer, money)
        case events.LostCallBooked(amount, call=call):
            # The round that is owed may be the one that this call closed, and so no lost round.
            account.check_nothing_pending(
                account.check_seamless(player), "Compare the wallet's file again"
            )
            if amount and (amount < 0) != (call == "debit"):
                raise InvalidValue(
                    "A debit takes money from the player, and any other call pays them."
                )
        case _:
            assert_never(transfer)
    if not transfer.booked:
        _check_fits(player, transfer.change, money)


def to_return(player: Player, booked: int, at: Instant) -> int:
    """The part of a booked deposit that the player could not have made, unless it pays a debt."""
    allowed = min([booked, *account.limits_left(player, LimitKind.DEPOSIT, at).values()])
    if player.closed or at < player.excluded_until:
        allowed = 0
    return max(booked - max(allowed, -player.purse, 0), 0)


def unseats(player: Player, charged_back: int) -> bool:
    """Whether the player must leave the table: nobody in debt keeps a stack to play with."""
    return charged_back > player.purse and player.table is not None


def _check_fits(player: Player, change: int, money: Money) -> None:
    if change < 0:
        account.check_purse(player, -change, money)
    elif player.balance + change > MAX_BALANCE:
        raise refusals.PurseFull(f"An account may hold up to {money.words(MAX_BALANCE)}.")


def _check_chargeback(player: Player, event: events.ChargedBack, money: Money) -> None:
    if event.amount - player.purse > MAX_BALANCE:
        raise refusals.InsufficientPurse(f"An account may owe up to {money.words(MAX_BALANCE)}.")
    if event.unseats != unseats(player, event.amount):
        raise Conflict("A chargeback unseats the player only if the purse is short of it.")
    if event.unseats and player.open_hand:
        raise refusals.HandOpen(
            f"Hand {player.hands_played} is open. Suspend the player, and end it or let it end."
        )
