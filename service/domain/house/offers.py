"""The stakes that a table offers in one brand and currency.

A `max_payout` never cuts a payout. It only leaves out the stakes that could win more.
"""

from bisect import bisect_left
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from service.domain.brands import Brand, BrandCurrency
from service.domain.game.tables import Table
from service.domain.house.state import House


class Offer(Struct, frozen=True):
    table: Table
    currency: BrandCurrency

    def takes(self, stake: int) -> bool:
        """Whether the stake is offered. `check_offered` tests a table's own stakes for rounding."""
        table, listed = self.table, self.currency.stakes
        if listed is not None:
            return stake in listed and table.is_fair(stake) and self.covers(stake)
        in_steps = stake % table.min_stake == 0 and table.min_stake <= stake <= table.max_stake
        return in_steps and self.covers(stake)

    def covers(self, stake: int) -> bool:
        """Whether `max_payout` covers the most that this stake can win."""
        most = self.currency.max_payout
        return most is None or self.table.largest_payout(stake) <= most

    @property
    def stakes(self) -> Sequence[int]:
        """The stakes to show, the least first. A table's own come as a `range`."""
        if self.currency.stakes is not None:
            return [stake for stake in self.currency.stakes if self.takes(stake)]
        own = range(self.table.least_stake, self.table.max_stake + 1, self.table.least_stake)
        return own[: bisect_left(own, True, key=lambda stake: not self.covers(stake))]


def offer_at(table: Table, brand: Brand, currency: str) -> Offer:
    """What a table offers. It has no stakes if the brand, currency or table is withdrawn."""
    terms, is_open = brand.currencies[currency], currency in brand.offered_currencies
    return Offer(table, terms if is_open and brand.lists(table.id) else replace(terms, stakes=()))


def offers(house: House, brand: Brand, currency: str) -> list[Offer]:
    """The brand's tables in the order in which they opened, even one that has no stake left."""
    tables = (table for table in house.tables.values() if brand.lists(table.id))
    return [Offer(table, brand.currencies[currency]) for table in tables]
