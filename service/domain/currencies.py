"""How many decimals a currency has, by ISO 4217."""

from collections.abc import Collection

from iso4217 import Currency

from service.domain.money import Money
from service.refusals import InvalidValue

USUAL_DECIMALS: dict[str, int] = {
    each.code: each.exponent for each in Currency if each.exponent is not None
} | {"gold": 0}


def spelled(code: str, known: Collection[str]) -> str:
    """The known code that somebody means by typing `code` in any case, or else `code` itself."""
    alike = (each for each in known if each.casefold() == code.casefold())
    return code if code in known else next(alike, code)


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
