"""The checks on a player's commands. `decide` runs them first, and the verifier again later.

Old logs are judged by these too, so a guard may never become stricter for events already stored.
"""

from datetime import timedelta
from typing import Protocol, assert_never

from service.clock import Instant, later, unix_time
from service.domain.brands import Brand
from service.domain.events import player as events
from service.domain.events.player import Funds, LimitKind
from service.domain.game.tables import Table
from service.domain.house.offers import Offer
from service.domain.house.state import House
from service.domain.money import Money
from service.domain.player import refusals
from service.domain.player.grants import MOST_GRANTS
from service.domain.player.limits import PeriodSums, in_force
from service.domain.player.reality_check import after_bet, minutes_between, playing_since
from service.domain.player.state import FOR_EVER, Player, Wallet
from service.refusals import Conflict, InvalidValue

MAX_GOLD = 10**15  # well inside what a JavaScript client holds exactly


def check_deposit(player: Player, amount: int, at: Instant, money: Money) -> None:
    _check_has_purse(player)
    _check_may_play(player, at)
    _check_limit(player, LimitKind.DEPOSIT, player.deposited, amount, at, money)
    check_adjustment(player, amount, money)


def check_withdrawal(player: Player, amount: int, money: Money) -> None:
    _check_has_purse(player)
    _check_not_suspended_by_ops(player)
    _check_purse(player, amount, money)


def check_adjustment(player: Player, amount: int, money: Money) -> None:
    _check_has_purse(player)
    if amount < 0:
        _check_purse(player, -amount, money)
    elif player.gold + amount > MAX_GOLD:
        raise refusals.PurseFull(f"An account may hold up to {money.words(MAX_GOLD)}.")


def check_booked_deposit(player: Player, amount: int, at: Instant, money: Money) -> int:
    """The part to return: what the player could not have deposited, unless it pays off a debt."""
    check_adjustment(player, amount, money)
    limits = _limits_left(player, LimitKind.DEPOSIT, player.deposited, at)
    allowed = min(amount, *limits.values()) if limits else amount
    if player.closed or at < player.excluded_until:
        allowed = 0
    return max(amount - max(allowed, -player.purse, 0), 0)


def check_chargeback(player: Player, amount: int, money: Money) -> bool:
    """Whether it unseats the player. Nobody who is in debt keeps a stack to play with."""
    _check_has_purse(player)
    if amount - player.purse > MAX_GOLD:
        raise refusals.InsufficientPurse(f"An account may owe up to {money.words(MAX_GOLD)}.")
    unseats = amount > player.purse and player.table is not None
    if unseats and player.open_hand:
        raise refusals.HandOpen(
            f"Hand {player.hands_played} is open. Suspend the player, and end it or let it end."
        )
    return unseats


def check_lost_call(player: Player, call: str, amount: int) -> None:
    """The round that is owed may be the one that this call closed, which is then no lost round."""
    check_nothing_pending(check_seamless(player), "Compare the wallet's file again")
    if amount and (amount < 0) != (call == "debit"):
        raise InvalidValue("A debit takes money from the player, and any other call pays them.")


def check_buy_in(player: Player, house: House, table_id: str, amount: int, at: Instant) -> None:
    _check_has_purse(player)
    table, money = _open_table(player, house, table_id).table, house.money
    _check_may_play(player, at)
    _check_between_hands(player)
    if player.table not in (None, table.id):
        raise refusals.SeatedElsewhere(f"Leave {player.table} before you buy in at {table.id}.")
    least = 1 if player.table else table.min_buy_in
    if not least <= amount <= table.max_buy_in:
        raise refusals.InvalidBuyIn(
            f"Buy in at {table.id} with {money.words(least)} to {money.words(table.max_buy_in)}."
        )
    if player.stack + amount > table.max_buy_in:
        raise refusals.StackFull(
            f"The stack is {money.words(player.stack)},"
            f" and can be topped up as far as {money.words(table.max_buy_in)}."
        )
    _check_purse(player, amount, money)
    if amount > player.purse - player.to_return:
        raise refusals.InsufficientPurse(
            f"Of the purse, {money.words(player.to_return)} is to be returned and cannot be staked."
        )


def check_seat(player: Player) -> str:
    """The table at which the player sits, between hands."""
    _check_has_purse(player)
    _check_between_hands(player)
    if player.table is None:
        raise refusals.NotSeated("The player is not at a table. Buy in first.")
    return player.table


class Staking(Protocol):
    """A bet as the guard sees it: the command, or else the event that it led to."""

    @property
    def table(self) -> str | None: ...
    @property
    def stake(self) -> int: ...
    @property
    def free(self) -> str | None: ...


def check_bet(player: Player, house: House, bet: Staking, at: Instant) -> Table:
    """The table that takes the bet. A wallet's bet is checked before its debit, and again after."""
    offer, money = _open_table(player, house, _table_of(player, bet)), house.money_of(player)
    brand = house.brand(player.brand)
    _check_may_play(player, at)
    _check_stake(offer, bet.stake, money)
    _check_cap(player, bet.stake, money)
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
    """The table of the free rounds. It may be paused, since they are played later."""
    if player.grants.knows(granted.reference):
        raise refusals.ReferenceReused(
            f"The reference {granted.reference!r} belongs to another grant. Use a new one."
        )
    offer, money = _offer(player, house, granted.table), house.money_of(player)
    _check_may_play(player, at)
    _check_stake(offer, granted.stake, money)
    _check_cap(player, granted.stake, money)
    if granted.expires_at <= at:
        raise InvalidValue(f"expires_at: Must be after the present time, {at}.")
    if len(player.grants.playable(granted.epoch, at)) >= MOST_GRANTS:
        raise refusals.TooManyGrants(f"{MOST_GRANTS} grants have rounds left. Cancel one first.")
    return offer.table


def check_reality(player: Player, interval: int | None, at: Instant) -> None:
    """A check that falls due while the wallet is asked for the stake waits for the next bet."""
    if interval is None or player.hand is None or (player.wallet and player.wallet.request):
        return
    since = playing_since(after_bet(player.breaks, player.hand.at, at), interval)
    if (minutes := minutes_between(since, at)) >= interval:
        refusal = refusals.RealityCheckDue(
            f"The player has played for {minutes} minutes. Tell them so, and if they choose to go"
            f" on, POST /v1/players/{player.id}/reality-check."
        )
        refusal.context = {"playing_since": since}
        raise refusal


def next_bet_at(player: Player, brand: Brand) -> Instant | None:
    """When the brand's least time for the latest hand ends."""
    if brand.min_hand_seconds is None or player.hand is None:
        return None
    return later(player.hand.started_at, timedelta(seconds=brand.min_hand_seconds))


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


def check_control(player: Player, event: events.PlainControl, money: Money) -> None:
    match event:
        case events.PermanentlyExcluded():
            check_exclusion(player, FOR_EVER)
        case events.AccountClosed():
            _check_closing(player, money)
        case events.Suspended(alarm_at_hand=None):
            _check_not_suspended_by_ops(player)
        case events.Suspended(alarm_at_hand=hand):
            _check_not_suspended(player)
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


def check_exclusion(player: Player, until: Instant) -> None:
    if player.excluded_permanently:
        raise refusals.ExclusionStands("The player is excluded permanently already.")
    if until < player.excluded_until:
        raise refusals.ExclusionStands(
            f"The player is excluded until {player.excluded_until}. Only a later end is accepted."
        )


def _check_closing(player: Player, money: Money) -> None:
    _check_between_hands(player)
    if player.wallet:
        check_nothing_pending(player.wallet, "Close the account")
    if player.purse or player.stack:
        raise refusals.BalanceRemains(
            f"The purse holds {money.words(player.purse)} and the stack"
            f" {money.words(player.stack)}. Settle both first."
        )


def _check_not_suspended(player: Player) -> None:
    if player.suspended:
        raise refusals.PlayerSuspended("The account is suspended until ops reinstates it.")


def _check_not_suspended_by_ops(player: Player) -> None:
    if player.suspended_by_ops:
        _check_not_suspended(player)


def _table_of(player: Player, bet: Staking) -> str:
    match player.funds:
        case Funds.STACK:
            if bet.table and player.table not in (None, bet.table):
                raise refusals.SeatedElsewhere(
                    f"The stack is at {player.table}, not at {bet.table}."
                )
            return check_seat(player)
        case Funds.WALLET:
            if bet.table is None:
                raise refusals.TableRequired(
                    "A seamless player does not buy in. Name the bet's `table`."
                )
            _check_between_hands(player)
            return bet.table


def _check_may_play(player: Player, at: Instant) -> None:
    _check_not_suspended(player)
    if at < player.excluded_until:
        until = f"self-excluded until {player.excluded_until}"
        how = "excluded permanently" if player.excluded_permanently else until
        way_out = "" if player.wallet else " Withdrawals stay open."
        raise refusals.PlayerExcluded(f"The player is {how}.{way_out}")


def _check_between_hands(player: Player) -> None:
    if player.open_hand:
        raise refusals.HandOpen(f"Hand {player.hands_played} is open. Deal or cash out first.")


def _check_has_purse(player: Player) -> None:
    if player.wallet is not None:
        raise refusals.WrongWallet(
            f"The money of {player.id} is in the operator's wallet, so there is no purse or stack."
        )


def _check_stake(offer: Offer, stake: int, money: Money) -> None:
    if offer.takes(stake):
        return
    stakes, words = offer.stakes, money.words
    if not stakes:
        raise refusals.NotOffered(f"The table {offer.table.id} has no stake in {money.currency}.")
    if isinstance(stakes, range):
        offered = f"a multiple of {words(stakes.step)}, from {words(stakes[0])} to"
    else:
        offered = "one of" + "".join(f" {money.format(each)}," for each in stakes[:-1])
    raise refusals.InvalidStake(
        f"A stake at {offer.table.id} is {offered} {words(stakes[-1])}, not {words(stake)}."
    )


def _check_cap(player: Player, stake: int, money: Money) -> None:
    if player.max_stake is not None and stake > player.max_stake:
        raise refusals.StakeCapped(f"This account may stake up to {money.words(player.max_stake)}.")


def _check_can_pay(player: Player, stake: int, at: Instant, money: Money) -> None:
    if player.funds is Funds.STACK and stake > player.stack:
        raise refusals.InsufficientStack(
            f"A stack of {money.words(player.stack)} cannot stake {money.words(stake)}."
        )
    _check_limit(player, LimitKind.LOSS, player.lost, stake, at, money)


def _check_free_round(
    player: Player, house: House, bet: Staking, table: Table, at: Instant
) -> None:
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


def _check_purse(player: Player, amount: int, money: Money) -> None:
    if amount > player.purse:
        raise refusals.InsufficientPurse(
            f"A purse of {money.words(player.purse)} does not cover {money.words(amount)}."
        )


def _check_limit(
    player: Player, kind: LimitKind, sums: PeriodSums, amount: int, at: Instant, money: Money
) -> None:
    for limit, left in _limits_left(player, kind, sums, at).items():
        if amount > left:
            raise refusals.LimitReached(
                f"The {kind} limit of {money.words(limit.amount or 0)} a {limit.period}"
                f" leaves {money.words(max(left, 0))}."
            )


def _limits_left(
    player: Player, kind: LimitKind, sums: PeriodSums, at: Instant
) -> dict[events.LimitSet, int]:
    return {
        limit: limit.amount - sums.over(limit.period, at, player.time_zone)
        for limit in in_force(player.limits, at).values()
        if limit.kind is kind and limit.amount is not None
    }


def _offer(player: Player, house: House, table_id: str) -> Offer:
    table, brand = house.table(table_id), house.brand(player.brand)
    code = player.currency or house.currency
    currency = brand.currencies.get(code)
    if brand.withdrawn or currency is None or currency.withdrawn or not brand.lists(table_id):
        raise refusals.NotOffered(
            f"The brand {brand.id} does not offer {table_id} in {code}. Open hands can finish."
        )
    return Offer(table, currency)


def _open_table(player: Player, house: House, table_id: str) -> Offer:
    offer = _offer(player, house, table_id)
    if house.held:
        raise refusals.TablePaused(house.why_held)
    if house.paused or table_id in house.paused_tables or house.has_paused(player.brand, table_id):
        paused = "The house" if house.paused else f"The table {table_id}"
        raise refusals.TablePaused(f"{paused} is paused. Open hands can still finish.")
    return offer
