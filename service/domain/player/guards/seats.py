"""Which tables are open to a player, and when one with a purse may sit down or leave."""

from service.clock import Instant
from service.domain.house.offers import Offer
from service.domain.house.state import House
from service.domain.player import refusals
from service.domain.player.guards import account
from service.domain.player.state import Player


def offer_to(player: Player, house: House, table_id: str) -> Offer:
    table, brand = house.table(table_id), house.brand(player.brand)
    code = player.currency or house.currency
    currency = brand.currencies.get(code)
    if brand.withdrawn or currency is None or currency.withdrawn or not brand.lists(table_id):
        raise refusals.NotOffered(
            f"The brand {brand.id} does not offer {table_id} in {code}. Open hands can finish."
        )
    return Offer(table, currency)


def check_launch(player: Player, house: House, table_id: str) -> None:
    """A table that is no longer offered still opens for whoever has a hand or a stack there."""
    hand = player.open_hand
    if table_id not in (player.table, hand and hand.bet.table):
        offer_to(player, house, table_id)


def open_table(player: Player, house: House, table_id: str) -> Offer:
    offer = offer_to(player, house, table_id)
    if house.held:
        raise refusals.TablePaused(house.why_held)
    if house.has_pause(table_id, player.brand):
        what = "The house" if house.paused else f"The table {table_id}"
        raise refusals.TablePaused(f"{what} is paused. Open hands can still finish.")
    return offer


def check_buy_in(player: Player, house: House, table_id: str, amount: int, at: Instant) -> None:
    account.check_has_purse(player)
    table, money = open_table(player, house, table_id).table, house.money
    account.check_may_play(player, at)
    account.check_between_hands(player)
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
    account.check_purse(player, amount, money)
    if amount > player.purse - player.to_return:
        raise refusals.InsufficientPurse(
            f"Of the purse, {money.words(player.to_return)} is to be returned and cannot be staked."
        )


def check_seat(player: Player) -> str:
    """The table at which the player sits, between hands."""
    account.check_has_purse(player)
    account.check_between_hands(player)
    if player.table is None:
        raise refusals.NotSeated("The player is not at a table. Buy in first.")
    return player.table
