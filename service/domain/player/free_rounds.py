"""Granting free rounds, and cancelling them. Asking for either a second time records nothing."""

from service.domain.events.player import Events, FreeRoundsCancelled, FreeRoundsGranted
from service.domain.player import play, refusals
from service.domain.player.commands import CancelFreeRounds, GrantFreeRounds
from service.domain.player.dealer import Dealer
from service.domain.player.guards.bets import check_grant
from service.domain.player.opening import as_opened, ensure_account
from service.domain.player.state import Player


def grant(player: Player, command: GrantFreeRounds, dealer: Dealer) -> Events:
    """Grant the rounds. A new account opens in the same command, so a refusal leaves none."""
    house, before = dealer.house, []
    if account := command.account:
        before = ensure_account(player, account, dealer)
        player = as_opened(player, account, house)
    granted = FreeRoundsGranted(
        reference=command.reference,
        table=command.table,
        stake=command.stake,
        count=command.count,
        expires_at=command.expires_at,
        epoch=house.epoch,
        house_seq=house.head.seq,
    )
    if player.grants.has_same(granted):
        return []
    if house.held:  # the operator is now sending again what was lost, and may include grants
        raise refusals.TablePaused(
            "The log was restored, which ended every grant: a lost one may have been played."
            " Grant only new free rounds, once ops has resumed the house."
        )
    table = check_grant(player, house, granted, dealer.now)
    play.check_offered(player, house, table, granted.stake)
    return [*before, granted]


def cancel(player: Player, command: CancelFreeRounds, dealer: Dealer) -> Events:
    if not player.grants.knows(reference := command.reference):
        raise refusals.GrantNotFound(f"{player.id} was granted no free rounds as {reference!r}.")
    found = player.grants.find(reference)
    left = found.left(dealer.house.epoch, dealer.now) if found else 0
    return [FreeRoundsCancelled(reference, left)] if left else []
