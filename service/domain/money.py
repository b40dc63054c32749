"""Amounts are whole numbers of a currency's smallest unit, until `Money` writes them as text."""

from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Money:
    currency: str
    decimals: int

    def format(self, amount: int) -> str:
        """`12.50`, for a column whose currency is named elsewhere."""
        return f"{Decimal(amount).scaleb(-self.decimals):f}"

    def words(self, amount: int) -> str:
        """`12.50 EUR`. Every amount in a sentence is written by this."""
        return f"{self.format(amount)} {self.currency}"


UNKNOWN_MONEY = Money("minor units", 0)  # one history does not name its currency


def spelled(code: str, known: Collection[str]) -> str:
    """The known code that somebody means by typing `code` in any case, or else `code` itself."""
    alike = (each for each in known if each.casefold() == code.casefold())
    return code if code in known else next(alike, code)
