"""How many decimals a currency has, by ISO 4217."""

from iso4217 import Currency

from service.domain.money import Money
from service.refusals import InvalidValue

_DECIMALS = {each.code: each.exponent for each in Currency} | {"gold": 0}


def money_of(currency: str, decimals: int | None = None) -> Money:
    """A currency with the given `decimals`, or else ISO 4217's. A code with neither is refused."""
    if decimals is None and (decimals := _DECIMALS.get(currency)) is None:
        raise InvalidValue(
            f"{currency!r} is no currency of ISO 4217, such as EUR. If it is what you mean, give"
            " its --decimals too."
        )
    return Money(currency, decimals)
