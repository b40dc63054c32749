"""The store's currency. An amount is a whole number of its smallest unit until it is shown."""

from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Money:
    currency: str
    decimals: int

    def format(self, amount: int) -> str:
        return f"{Decimal(amount).scaleb(-self.decimals):f}"
