"""Turn a player's command into events, or refuse it. Every rule for commands is checked here."""

from datetime import timedelta

from service.clock import later
from service.domain.events import player as events
from service.domain.events.declaration import StoredEvent
from service.domain.events.player import DEMO_PROVIDER, Events
from service.domain.house.state import House
from service.domain.player import commands, free_rounds, play, refusals, seamless
from service.domain.player.dealer import Dealer
from service.domain.player.guards import controls, seats, transfers
from service.domain.player.limits import start_of
from service.domain.player.opening import ensure_account
from service.domain.player.state import Player

PLAY_GOLD = 5000

# These run without first replacing a seed whose key is retired. Ops can thus end a hand even if
# that key is missing.
_GIVES_UP_THE_SEED = commands.ReplaceRetiredSeed | commands.VoidHand | events.AccountClosed


def decide(player: Player, command: commands.PlayerCommand, dealer: Dealer) -> Events:
    if not player.exists and not _may_open(command):
        check_exists(player)
    if player.is_closed_to(command.after_closing):
        raise refusals.PlayerClosed(f"The account {player.id} is closed, and cannot reopen.")
    if isinstance(command, StoredEvent):
        command.check_readable()
    house, now = dealer.house, dealer.now
    match command:
        case commands.Deal():
            return play.deal(player, command, dealer)
        case commands.Bet():
            return play.bet(player, command, dealer)
        case commands.CashOut():
            return play.cash_out(player, command, dealer)
        case commands.VoidHand():
            return play.void_hand(player, command, dealer)
        case commands.ReplaceRetiredSeed():
            return _replace_retired_seed(player, dealer)
        case commands.OpenAccount():
            if player.exists:
                state = "closed, and its id stays taken" if player.closed else "open already"
                raise refusals.PlayerExists(f"The account {player.id} is {state}.")
            with_purse = commands.EnsureAccount(currency=house.currency)
            return ensure_account(player, with_purse, dealer)
        case commands.EnsureAccount():
            return ensure_account(player, command, dealer)
        case commands.GrantFreeRounds():
            return free_rounds.grant(player, command, dealer)
        case commands.CancelFreeRounds():
            return free_rounds.cancel(player, command, dealer)
        case commands.BuyIn(table, amount):
            play.check_confirmed(house, table)
            seats.check_buy_in(player, house, table, amount, now)
            return [events.BoughtIn(table, amount, house.head.seq)]
        case commands.Leave():
            return [events.LeftTable(seats.check_seat(player), player.stack)]

        case events.Withdrawn() if house.held:
            raise refusals.WithdrawalsHeld(house.why_held)
        case events.Transfer():
            transfers.check(player, command, now, house.money_of(player))
            return [command]
        case commands.BookDeposit(amount, reference, reason, provider):
            part = transfers.to_return(player, amount, now)
            booked = events.DepositBooked(amount, reference, provider, part, reason)
            return decide(player, booked, dealer)
        case commands.ChargeBack(amount, reference, reason, provider):
            unseats = transfers.unseats(player, amount)
            taken = events.ChargedBack(amount, reference, provider, unseats, reason)
            steps = (taken, commands.Leave()) if unseats else (taken,)
            return [event for step in steps for event in decide(player, step, dealer)]
        case commands.Refill():
            return decide(player, _refill(player, dealer), dealer)

        case events.StakeCapSet(cap) if cap == player.max_stake:
            return []
        case events.Control():
            controls.check(player, command, now, house.money_of(player))
            return [command]
        case commands.SetLimit(kind, period, amount, reason):
            starts_at = start_of(player.limits, kind, period, amount, now)
            return [events.LimitSet(kind, period, amount, starts_at, reason)]
        case commands.SelfExclude(days, reason):
            excluded = events.SelfExcluded(later(now, timedelta(days=days)), reason)
            return decide(player, excluded, dealer)
        case _:
            return seamless.decide(player, command, dealer)


def needs_new_seed(player: Player, command: commands.PlayerCommand, house: House) -> bool:
    """Whether a ReplaceRetiredSeed must run before this command."""
    retired = player.seed is not None and player.seed.key in house.retired
    return retired and not isinstance(command, _GIVES_UP_THE_SEED)


def check_exists(player: Player) -> None:
    if not player.exists:
        raise refusals.PlayerNotFound(f"There is no player {player.id!r}.")


def check_demo(house: House) -> None:
    if not house.demo:
        raise refusals.NotADemo("This store is not a demo, so it has no guests and no play gold.")


def _may_open(command: commands.PlayerCommand) -> bool:
    if isinstance(command, commands.GrantFreeRounds):
        return command.account is not None
    return isinstance(command, commands.OpenAccount | commands.EnsureAccount)


def _replace_retired_seed(player: Player, dealer: Dealer) -> Events:
    if player.closed:
        return []
    seed = play.committed_seed(player)
    if (retirement := dealer.house.retired.get(seed.key)) is None:
        return []
    if player.wallet and (request := player.wallet.request):
        # The house knows this bet's client seed by now, and could pick a server seed that loses.
        return seamless.fail(player, request, dealer, refusals.StaleCommitment.code)
    if hand := player.open_hand:
        return play.void_under(retirement, player, hand, dealer)
    return [dealer.commit(seed.hand)]


def _refill(player: Player, dealer: Dealer) -> events.Deposited:
    check_demo(dealer.house)
    if player.balance >= PLAY_GOLD:
        most = dealer.house.money.words(PLAY_GOLD)
        raise refusals.RefillNotNeeded(f"A refill tops an account up to {most}.")
    return events.Deposited(PLAY_GOLD - player.balance, f"refill-{dealer.entropy()}", DEMO_PROVIDER)
