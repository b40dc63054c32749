"""Which bets a player may make, and which free rounds they may be granted."""

from datetime import timedelta

from service.clock import Instant, later, unix_time
from service.domain.brands import Brand
from service.domain.events import player as events
from service.domain.events.player import Funds, LimitKind
from service.domain.game.tables import Table
from service.domain.house.offers import Offer
from service.domain.house.state import House
from service.domain.money import Money
from service.domain.player import commands, refusals
from service.domain.player.grants import MOST_GRANTS
from service.domain.player.guards import account, seats
from service.domain.player.reality_check import after_bet, minutes_between, playing_since
from service.domain.player.state import Player
from service.refusals import InvalidValue, Refusal

_Bet = commands.Bet | events.Wager  # `decide` has the command, and the verifier its event


def check_bet(player: Player, house: House, bet: _Bet, at: Instant) -> Table:
    """Check a bet and give its table. A wallet's bet is checked before its debit, and after."""
    offer, money = seats.open_table(player, house, _table_of(player, bet)), house.money_of(player)
    brand = house.brand(player.brand)
    account.check_may_play(player, at)
    _check_stake(player, offer, bet.stake, money)
    if bet.free is None:
        _check_can_pay(player, bet.stake, at, money)
    else:
        _check_free_round(player, house, bet, offer.table, at)
    check_reality(player, brand.reality_check_minutes, at)
    _check_pace(player, brand, at)
    return offer.table


def check_grant(
    player: Player, house: House, granted: events.FreeRoundsGranted, at: Instant
) -> Table:
    """Check a grant and give its table. That may be paused, since the rounds come later."""
    if player.grants.knows(granted.reference):
        raise refusals.ReferenceReused(
            f"The reference {granted.reference!r} belongs to another grant. Use a new one."
        )
    offer, money = seats.offer_to(player, house, granted.table), house.money_of(player)
    account.check_may_play(player, at)
    _check_stake(player, offer, granted.stake, money)
    if granted.expires_at <= at:
        raise InvalidValue(f"expires_at: Must be after the present time, {at}.")
    if len(player.grants.playable(granted.epoch, at)) >= MOST_GRANTS:
        raise refusals.TooManyGrants(f"{MOST_GRANTS} grants have rounds left. Cancel one first.")
    return offer.table


def check_reality(player: Player, interval: int | None, at: Instant) -> None:
    """Refuse a bet if a reality check is due. One that the wallet is already debiting passes."""
    if interval is None or player.hand is None or (player.wallet and player.wallet.request):
        return
    since = playing_since(after_bet(player.gaps, player.hand.at, at), interval)
    if (minutes := minutes_between(since, at)) >= interval:
        refusal = refusals.RealityCheckDue(
            f"The player has played for {minutes} minutes. Tell them so, and if they choose to go"
            f" on, POST /v1/players/{player.id}/reality-check."
        )
        refusal.context = {"playing_since": since}
        raise refusal


def next_bet_at(player: Player, brand: Brand) -> Instant | None:
    """The earliest time for the next bet, if the brand has a `min_hand_seconds`."""
    if brand.min_hand_seconds is None or player.hand is None:
        return None
    return later(player.hand.started_at, timedelta(seconds=brand.min_hand_seconds))


def _table_of(player: Player, bet: _Bet) -> str:
    match player.funds:
        case Funds.STACK:
            if bet.table and player.table not in (None, bet.table):
                raise refusals.SeatedElsewhere(
                    f"The stack is at {player.table}, not at {bet.table}."
                )
            return seats.check_seat(player)
        case Funds.WALLET:
            if bet.table is None:
                raise refusals.TableRequired(
                    "A seamless player does not buy in. Name the bet's `table`."
                )
            account.check_between_hands(player)
            return bet.table


def _check_stake(player: Player, offer: Offer, stake: int, money: Money) -> None:
    if not offer.takes(stake):
        raise _not_a_stake(offer, stake, money)
    if player.max_stake is not None and stake > player.max_stake:
        raise refusals.StakeCapped(f"This account may stake up to {money.words(player.max_stake)}.")


def _not_a_stake(offer: Offer, stake: int, money: Money) -> Refusal:
    stakes, words = offer.stakes, money.words
    if not stakes:
        return refusals.NotOffered(f"The table {offer.table.id} has no stake in {money.currency}.")
    if isinstance(stakes, range):
        offered = f"a multiple of {words(stakes.step)}, from {words(stakes[0])} to"
    else:
        offered = "one of" + "".join(f" {money.format(each)}," for each in stakes[:-1])
    return refusals.InvalidStake(
        f"A stake at {offer.table.id} is {offered} {words(stakes[-1])}, not {words(stake)}."
    )


def _check_can_pay(player: Player, stake: int, at: Instant, money: Money) -> None:
    if player.funds is Funds.STACK and stake > player.stack:
        raise refusals.InsufficientStack(
            f"A stack of {money.words(player.stack)} cannot stake {money.words(stake)}."
        )
    account.check_limit(player, LimitKind.LOSS, stake, at, money)


def _check_free_round(player: Player, house: House, bet: _Bet, table: Table, at: Instant) -> None:
    grant = player.grants.find(bet.free)
    if grant is None or grant.left(house.epoch, at) <= 0:
        raise refusals.NoFreeRounds(f"No free round is left under the reference {bet.free!r}.")
    if (table.id, bet.stake) != (grant.granted.table, grant.granted.stake):
        worded = house.money_of(player).words(grant.granted.stake)
        raise refusals.NoFreeRounds(f"These free rounds are of {worded} at {grant.granted.table}.")


def _check_pace(player: Player, brand: Brand, at: Instant) -> None:
    if (earliest := next_bet_at(player, brand)) and at < earliest:
        wait = round(unix_time(earliest) - unix_time(at), 3)
        refusal = refusals.TooSoon(
            f"A hand takes {brand.min_hand_seconds} seconds at least. Bet again in {wait} seconds."
        )
        refusal.context = {"retry_after": wait}
        raise refusal
