"""How many decimals a currency has, by ISO 4217."""

from iso4217 import Currency

from service.domain.money import Money, spelled
from service.refusals import InvalidValue

USUAL_DECIMALS: dict[str, int] = {
    each.code: each.exponent for each in Currency if each.exponent is not None
} | {"gold": 0}


def money_of(currency: str, decimals: int | None = None) -> Money:
    """A currency with the given `decimals`, or else ISO 4217's. A code with neither is refused."""
    code = spelled(currency, USUAL_DECIMALS)
    if decimals is not None:
        return Money(code, decimals)
    if code not in USUAL_DECIMALS:
        raise InvalidValue(
            f"{currency!r} is no currency of ISO 4217, such as EUR. If it is what you mean, give"
            " its --decimals too."
        )
    return Money(code, USUAL_DECIMALS[code])
