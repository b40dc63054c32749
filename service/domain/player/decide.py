"""Turn a player's command into events, or refuse it. Every rule for commands is checked here."""

from datetime import timedelta

from service.clock import later
from service.domain.events import player as events
from service.domain.events.player import DEMO_PROVIDER, Events
from service.domain.house.state import House
from service.domain.player import commands, free_rounds, guards, play, refusals, seamless
from service.domain.player.dealer import Dealer
from service.domain.player.limits import loosens
from service.domain.player.opening import ensure_account
from service.domain.player.state import Player

PLAY_GOLD = 5000
COOLING_OFF = timedelta(hours=24)

# The commands that are not refused as `player_closed`. Tokens can still be revoked, money that has
# moved must be booked, and a job or a wallet's answer that comes after the closing must not fail.
_AFTER_CLOSING = (
    commands.OpenAccount
    | commands.BookDeposit
    | commands.ChargeBack
    | commands.BookLostCall
    | events.TokensRevoked
    | events.SessionEnded
    | commands.ReplaceRetiredSeed
    | commands.PlaceBet
    | commands.FailBet
    | commands.ExpireBet
    | commands.Confirm
    | commands.NoteAlreadyClosed
)
# These run without first replacing a seed whose key is retired. Ops can thus end a hand even if
# that key is missing.
_GIVES_UP_THE_SEED = commands.ReplaceRetiredSeed | commands.VoidHand | events.AccountClosed


def decide(player: Player, command: commands.PlayerCommand, dealer: Dealer) -> Events:
    if not player.exists and not _may_open(command):
        check_exists(player)
    if player.closed and not _may_follow_closing(player, command):
        raise refusals.PlayerClosed(f"The account {player.id} is closed, and cannot reopen.")
    match command:
        case commands.Deal():
            return play.deal(player, command, dealer)
        case commands.Bet():
            return play.bet(player, command, dealer)
        case commands.CashOut():
            return play.cash_out(player, command, dealer)
        case commands.VoidHand():
            return play.void_hand(player, command, dealer)
        case commands.ReplaceRetiredSeed() if player.closed:
            return []
        case commands.ReplaceRetiredSeed():
            failed = seamless.fail_under_retired_key(player, dealer)
            return failed or play.replace_retired_seed(player, dealer)
        case commands.OpenAccount():
            if player.exists:
                state = "closed, and its id stays taken" if player.closed else "open already"
                raise refusals.PlayerExists(f"The account {player.id} is {state}.")
            with_purse = commands.EnsureAccount(currency=dealer.house.currency)
            return ensure_account(player, with_purse, dealer)
        case commands.EnsureAccount():
            return ensure_account(player, command, dealer)
        case commands.GrantFreeRounds():
            return free_rounds.grant(player, command, dealer)
        case commands.CancelFreeRounds():
            return free_rounds.cancel(player, command, dealer)
        case commands.Deposit(amount, reference, provider):
            guards.check_deposit(player, amount, dealer.now, dealer.house.money)
            return [events.Deposited(amount, reference, provider)]
        case commands.Withdraw():
            return _withdraw(player, command, dealer.house)
        case commands.Adjust(amount, reference, reason):
            guards.check_adjustment(player, amount, dealer.house.money)
            return [events.Adjusted(amount, reference, reason)]
        case commands.BookDeposit(amount, reference, reason, provider):
            part = guards.check_booked_deposit(player, amount, dealer.now, dealer.house.money)
            return [events.DepositBooked(amount, reference, provider, part, reason)]
        case commands.ChargeBack(amount, reference, reason, provider):
            unseats = guards.check_chargeback(player, amount, dealer.house.money)
            leaving = decide(player, commands.Leave(), dealer) if unseats else []
            return [events.ChargedBack(amount, reference, provider, unseats, reason), *leaving]
        case commands.BookLostCall(amount, reference, call, reason):
            guards.check_lost_call(player, call, amount)
            return [events.LostCallBooked(amount, reference, call, reason)]
        case commands.Refill():
            return _refill(player, dealer)
        case commands.BuyIn(table, amount):
            play.check_confirmed(dealer.house, table)
            guards.check_buy_in(player, dealer.house, table, amount, dealer.now)
            return [events.BoughtIn(table, amount, dealer.house.head.seq)]
        case commands.Leave():
            return [events.LeftTable(guards.check_seat(player), player.stack)]
        case commands.SetLimit(kind, period, amount, reason):
            waits = loosens(player.limits, kind, period, amount, dealer.now)
            starts_at = later(dealer.now, COOLING_OFF) if waits else dealer.now
            return [events.LimitSet(kind, period, amount, starts_at, reason)]
        case commands.SelfExclude(days, reason):
            until = later(dealer.now, timedelta(days=days))
            guards.check_exclusion(player, until)
            return [events.SelfExcluded(until, reason)]
        case commands.Enact(events.StakeCapSet(cap)) if cap == player.max_stake:
            return []
        case commands.Enact(event):
            guards.check_control(player, event, dealer.house.money_of(player))
            return [event]
        case _:
            return seamless.decide(player, command, dealer)


def needs_new_seed(player: Player, command: commands.PlayerCommand, house: House) -> bool:
    """Whether a ReplaceRetiredSeed must run before this command."""
    retired = player.seed is not None and player.seed.key in house.retired
    return retired and not isinstance(_asked(command), _GIVES_UP_THE_SEED)


def check_exists(player: Player) -> None:
    if not player.exists:
        raise refusals.PlayerNotFound(f"There is no player {player.id!r}.")


def check_demo(house: House) -> None:
    if not house.demo:
        raise refusals.NotADemo("This store is not a demo, so it has no guests and no play gold.")


def _may_follow_closing(player: Player, command: commands.PlayerCommand) -> bool:
    """What was booked after the closing can be paid out, or written off."""
    settles = player.purse != 0 and isinstance(command, commands.Withdraw | commands.Adjust)
    return settles or isinstance(_asked(command), _AFTER_CLOSING)


def _may_open(command: commands.PlayerCommand) -> bool:
    if isinstance(command, commands.GrantFreeRounds):
        return command.account is not None
    return isinstance(command, commands.OpenAccount | commands.EnsureAccount)


def _asked(command: commands.PlayerCommand) -> commands.PlayerCommand | events.PlainControl:
    """An Enact is known by its event."""
    return command.event if isinstance(command, commands.Enact) else command


def _withdraw(player: Player, command: commands.Withdraw, house: House) -> Events:
    if house.held:
        raise refusals.WithdrawalsHeld(house.why_held)
    guards.check_withdrawal(player, command.amount, house.money)
    return [events.Withdrawn(command.amount, command.reference, command.provider)]


def _refill(player: Player, dealer: Dealer) -> Events:
    check_demo(dealer.house)
    if player.gold >= PLAY_GOLD:
        most = dealer.house.money.words(PLAY_GOLD)
        raise refusals.RefillNotNeeded(f"A refill tops an account up to {most}.")
    deposit = commands.Deposit(PLAY_GOLD - player.gold, f"refill-{dealer.entropy()}", DEMO_PROVIDER)
    return decide(player, deposit, dealer)
