"""Which controls an account may take."""

from datetime import timedelta
from typing import assert_never

from service.clock import Instant, later
from service.domain.events import player as events
from service.domain.money import Money
from service.domain.player import refusals
from service.domain.player.guards import account
from service.domain.player.limits import start_of
from service.domain.player.state import FOR_EVER, Player
from service.refusals import Conflict, InvalidValue


def check(player: Player, event: events.ControlEvent, at: Instant, money: Money) -> None:
    match event:
        case events.LimitSet(kind, period, amount):
            if event.starts_at != start_of(player.limits, kind, period, amount, at):
                raise Conflict("A looser limit waits 24 hours, and a tighter one starts at once.")
        case events.SelfExcluded(until):
            _check_exclusion(player, until)
            if until < later(at, timedelta(days=1)):
                raise InvalidValue("A self-exclusion lasts a day at least.")
        case events.PermanentlyExcluded():
            _check_exclusion(player, FOR_EVER)
        case events.AccountClosed():
            _check_closing(player, money)
        case events.Suspended(alarm_at_hand=None):
            account.check_not_suspended_by_ops(player)
        case events.Suspended(alarm_at_hand=hand):
            account.check_not_suspended(player)
            if hand not in range(player.hands_reviewed + 1, player.hands_played + 1):
                raise Conflict(f"Hand {hand} was not played since the last reinstatement.")
        case events.Reinstated():
            if not player.suspended:
                raise refusals.NotSuspended(f"{player.id} is not suspended.")
        case (
            events.TokensRevoked()
            | events.SessionStarted()
            | events.SessionEnded()
            | events.StakeCapSet()
            | events.RealityChecked()
        ):
            pass
        case _:
            assert_never(event)


def _check_exclusion(player: Player, until: Instant) -> None:
    if player.excluded_permanently:
        raise refusals.ExclusionStands("The player is excluded permanently already.")
    if until < player.excluded_until:
        raise refusals.ExclusionStands(
            f"The player is excluded until {player.excluded_until}. Only a later end is accepted."
        )


def _check_closing(player: Player, money: Money) -> None:
    account.check_between_hands(player)
    if player.wallet:
        account.check_nothing_pending(player.wallet, "Close the account")
    if player.purse or player.stack:
        raise refusals.BalanceRemains(
            f"The purse holds {money.words(player.purse)} and the stack"
            f" {money.words(player.stack)}. Settle both first."
        )
