"""Opening an account. Its wallet, brand and currency are then fixed for ever."""

from service.domain.brands import MAIN, Brand
from service.domain.events.player import AccountOpened, Events
from service.domain.house.state import House
from service.domain.player import refusals
from service.domain.player.commands import EnsureAccount
from service.domain.player.dealer import Dealer
from service.domain.player.evolve import opened
from service.domain.player.state import Player


def ensure_account(player: Player, command: EnsureAccount, dealer: Dealer) -> Events:
    if player.exists:
        _check_is_as_asked(player, command, dealer.house)
        return []
    return [opening(player.id, command, dealer.house), dealer.commit(1)]


def as_opened(player: Player, asked: EnsureAccount, house: House) -> Player:
    """The account as it is, or would be once opened, so that it can be checked beforehand."""
    return player if player.exists else opened(player, opening(player.id, asked, house))


def opening(player_id: str, asked: EnsureAccount, house: House) -> AccountOpened:
    """The event that opens this account. The verifier compares the stored one with it."""
    brand = house.brand(asked.brand or MAIN)
    _check_id(player_id, brand, house)
    currency = _currency(brand, asked.currency)
    if (brand.id, currency) == (MAIN, house.currency):
        return AccountOpened(seamless=bool(asked.seamless), time_zone=brand.time_zone)
    if asked.seamless is False:
        raise refusals.WrongWallet(
            f"Only the brand {MAIN} has purses, and only in {house.currency}. This account would be"
            ' "seamless".'
        )
    return AccountOpened(
        seamless=True,
        brand=brand.id,
        currency=currency,
        decimals=house.currencies[currency].decimals,
        time_zone=brand.time_zone,
        house_seq=house.head.seq,
    )


def _check_id(player_id: str, brand: Brand, house: House) -> None:
    prefix, colon, rest = player_id.partition(":")
    if brand.id != MAIN and not (prefix == brand.id and rest):
        raise refusals.InvalidPlayerId(
            f"In the brand {brand.id} an id starts with `{brand.id}:`, as in {brand.id}:42."
        )
    if colon and prefix not in (MAIN, brand.id) and prefix in house.brands:
        raise refusals.InvalidPlayerId(f"Only the brand {prefix} opens ids that start `{prefix}:`.")


def _currency(brand: Brand, asked: str | None) -> str:
    offered = brand.offered_currencies
    if not offered:
        raise refusals.NotOffered(f"The brand {brand.id} is withdrawn, and opens no account.")
    if asked is None and len(offered) == 1:
        return offered[0]
    if asked in offered:
        return asked
    if asked in brand.currencies:
        raise refusals.NotOffered(f"The brand {brand.id} has withdrawn {asked}.")
    raise refusals.InvalidCurrency(
        f"currency: A new account of the brand {brand.id} needs one of: {', '.join(offered)}."
    )


def _check_is_as_asked(player: Player, asked: EnsureAccount, house: House) -> None:
    fixed = f"The account {player.id} was opened with the {{}}, and that cannot change."
    if asked.brand not in (None, player.brand):
        raise refusals.WrongBrand(fixed.format(f"brand {player.brand}"))
    if asked.currency not in (None, currency := house.money_of(player).currency):
        raise refusals.WrongCurrency(fixed.format(f"currency {currency}"))
    if asked.seamless not in (None, player.wallet is not None):
        kind = "seamless" if player.wallet else "purse"
        raise refusals.WrongWallet(fixed.format(f'wallet "{kind}"'))
