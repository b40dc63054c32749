"""What the other guards ask of an account: its standing, its wallet and its limits."""

from service.clock import Instant
from service.domain.events.player import LimitKind, LimitSet
from service.domain.money import Money
from service.domain.player import refusals
from service.domain.player.limits import in_force
from service.domain.player.state import Player, Wallet


def check_may_play(player: Player, at: Instant) -> None:
    check_not_suspended(player)
    if at < player.excluded_until:
        until = f"self-excluded until {player.excluded_until}"
        how = "excluded permanently" if player.excluded_permanently else until
        way_out = "" if player.wallet else " Withdrawals stay open."
        raise refusals.PlayerExcluded(f"The player is {how}.{way_out}")


def check_not_suspended(player: Player) -> None:
    if player.suspended:
        raise refusals.PlayerSuspended("The account is suspended until ops reinstates it.")


def check_not_suspended_by_ops(player: Player) -> None:
    if player.suspended_by_ops:
        check_not_suspended(player)


def check_between_hands(player: Player) -> None:
    if player.open_hand:
        raise refusals.HandOpen(f"Hand {player.hands_played} is open. Deal or cash out first.")


def check_has_purse(player: Player) -> None:
    if player.wallet is not None:
        raise refusals.WrongWallet(
            f"The money of {player.id} is in the operator's wallet, so there is no purse or stack."
        )


def check_purse(player: Player, amount: int, money: Money) -> None:
    if amount > player.purse:
        raise refusals.InsufficientPurse(
            f"A purse of {money.words(player.purse)} does not cover {money.words(amount)}."
        )


def check_seamless(player: Player) -> Wallet:
    if player.wallet is None:
        raise refusals.WrongWallet(f"{player.id} has a purse, and no seamless wallet.")
    return player.wallet


def check_nothing_pending(wallet: Wallet, retry: str = "Bet again") -> None:
    if pending := wallet.pending:
        raise refusals.WalletPending(
            f"The wallet has yet to confirm the {pending.kind} of hand {pending.hand}."
            f" {retry} once `wallet.pending` is null."
        )


def check_limit(player: Player, kind: LimitKind, amount: int, at: Instant, money: Money) -> None:
    for limit, left in limits_left(player, kind, at).items():
        if amount > left:
            raise refusals.LimitReached(
                f"The {kind} limit of {money.words(limit.amount or 0)} a {limit.period}"
                f" leaves {money.words(max(left, 0))}."
            )


def limits_left(player: Player, kind: LimitKind, at: Instant) -> dict[LimitSet, int]:
    sums = player.deposited if kind is LimitKind.DEPOSIT else player.lost
    return {
        limit: limit.amount - sums.over(limit.period, at, player.time_zone)
        for limit in in_force(player.limits, at).values()
        if limit.kind is kind and limit.amount is not None
    }
