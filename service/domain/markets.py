"""A market is one brand's play in one currency. Amounts are added up only within a currency."""

from collections.abc import Collection

from msgspec import Struct

from service.domain.brands import MAIN, UTC
from service.domain.events.house import DayClosed
from service.domain.events.player import AccountOpened
from service.domain.house.state import House
from service.domain.money import UNKNOWN_MONEY, Money, spelled
from service.domain.player.state import Player
from service.refusals import NotFound


class Market(Struct, frozen=True, order=True, gc=False):
    brand: str
    currency: str
    decimals: int

    @property
    def money(self) -> Money:
        return Money(self.currency, self.decimals)


# One player's history does not name the store's currency.
UNKNOWN_HOME = Market(MAIN, UNKNOWN_MONEY.currency, UNKNOWN_MONEY.decimals)


class CurrencyNotFound(NotFound):
    """No brand that was asked for has this currency."""


class Selection(Struct, frozen=True):
    """The markets that a report or a list is about. A field of None selects all."""

    brand: str | None = None
    currency: str | None = None

    def admits(self, market: Market) -> bool:
        return self.brand in (None, market.brand) and self.currency in (None, market.currency)

    def markets(self, house: House) -> list[Market]:
        """The selected markets, withdrawn ones too, in the order in which they were added."""
        return [
            Market(brand.id, code, currency.decimals)
            for brand in ([house.brand(self.brand)] if self.brand else house.brands.values())
            for code, currency in brand.currencies.items()
            if self.currency in (None, code)
        ]

    def check(self, house: House) -> None:
        """Refuse a brand or currency that the house lacks: an empty report would mislead."""
        if not self.markets(house):
            raise CurrencyNotFound(f"There is no currency {self.currency!r} here.")

    def typed_for(self, house: House) -> "Selection":
        """A selection from the command line, checked, with the currency as the house spells it."""
        meant = Selection(self.brand, self.currency and spelled(self.currency, house.currencies))
        meant.check(house)
        return meant

    def time_zones(self, house: House) -> set[str]:
        brands = [house.brand(self.brand)] if self.brand else house.brands.values()
        return {each.time_zone for each in brands if self.currency in (None, *each.currencies)}

    def time_zone(self, house: House) -> str:
        """The time zone that the selected brands share, or else UTC."""
        zones = self.time_zones(house)
        return zones.pop() if len(zones) == 1 else UTC


def home_market(house: House) -> Market:
    """The main brand in the store's currency. Only this market has purses and transfers."""
    return Market(MAIN, house.currency, house.decimals)


def account_market(home: Market, account: Player | AccountOpened) -> Market:
    return Market(account.brand, account.currency, account.decimals) if account.currency else home


def likely_market(house: House, player_id: str) -> Market:
    """A guess for an id whose account cannot be read: the first market of its prefix's brand."""
    prefix, colon, _ = player_id.partition(":")
    markets = Selection(prefix).markets(house) if colon and prefix in house.brands else []
    return markets[0] if markets else home_market(house)


def shared_money(markets: Collection[Market]) -> Money | None:
    """The one currency of these markets, or None if they have several and so no sum."""
    found = {(market.currency, market.decimals) for market in markets}
    return Money(*found.pop()) if len(found) == 1 else None


def closed_totals(house: House, closed: DayClosed) -> dict[Market, dict[str, int]]:
    """What closing a brand's day recorded for each of its markets."""
    home = {home_market(house): closed.totals} if closed.brand == MAIN else {}
    return home | {
        market: closed.currencies[market.currency]
        for market in Selection(closed.brand).markets(house)
        if market.currency in closed.currencies
    }
