"""A brand's rules in words, those that are off too."""

from collections.abc import Iterable, Iterator

from service.domain.brands import Brand
from service.domain.house.offers import Offer, offers
from service.domain.house.state import House
from service.domain.money import Money


def brands_text(house: House, brand_ids: Iterable[str]) -> str:
    return "\n\n".join(_brand(house, house.brands[each]) for each in brand_ids)


def _brand(house: House, brand: Brand) -> str:
    heading = f"{brand.id}: {brand.name}"
    if brand.withdrawn:
        heading += ". It is withdrawn, and takes no new account or bet."
    lines = [*_rules(house, brand)]
    for code in brand.currencies:
        lines += _currency(house, brand, house.currencies[code])
    return "\n  ".join([heading, *lines])


def _rules(house: House, brand: Brand) -> Iterator[str]:
    yield f"Its days and limit periods follow {brand.time_zone}."
    if brand.tables is None:
        yield "It offers every table, and any that opens later."
    else:
        others = ", ".join(table for table in house.tables if not brand.lists(table))
        yield f"It offers {', '.join(brand.tables)}, and not {others or 'any that opens later'}."
    if seconds := brand.min_hand_seconds:
        yield f"A bet waits until {_count(seconds, 'second')} after the start of the last hand."
    else:
        yield "A hand has no least time."
    if minutes := brand.reality_check_minutes:
        yield f"After {_count(minutes, 'minute')} of play, bets wait for a reality check."
    else:
        yield "No bet waits for a reality check."
    yield f"Automatic cash-out is {'allowed' if brand.auto_cash_out else 'refused'}."
    if brand.protection_url:
        yield f"For limits and exclusion, the table links to {brand.protection_url}"
    else:
        yield "The table has its own forms for limits and exclusion."
    if brand.frame_origins:
        yield f"These sites may frame the table: {' '.join(brand.frame_origins)}"
    else:
        yield "It names no site that may frame the table."


def _currency(house: House, brand: Brand, money: Money) -> Iterator[str]:
    currency = brand.currencies[money.currency]
    heading = f"{money.currency}, with {_count(money.decimals, 'decimal')}"
    if currency.withdrawn:
        yield f"{heading}, is withdrawn, and takes no new account or bet."
        return
    most = currency.max_payout
    yield f"{heading}, has {f'a max_payout of {money.words(most)}' if most else 'no max_payout'}."
    for offer in offers(house, brand, money.currency):
        yield f"  {offer.table.id} {_stakes(offer, money)}"
        yield from (f"    {line}" for line in _left_out(offer, money))


def _stakes(offer: Offer, money: Money) -> str:
    if not (stakes := offer.stakes):
        return "has no stake, and is not offered."
    if isinstance(stakes, range):
        taken = f"multiples of {money.format(stakes.step)} up to {money.format(stakes[-1])}"
    else:
        taken = _amounts(stakes, money)
    return f"takes {taken}, and pays up to {money.words(offer.table.largest_payout(stakes[-1]))}."


def _left_out(offer: Offer, money: Money) -> Iterator[str]:
    listed, table = offer.currency.stakes or (), offer.table
    if unfair := _amounts((stake for stake in listed if not table.is_fair(stake)), money):
        yield f"It leaves out {unfair}: rounding could take over a tenth."
    if large := _amounts((stake for stake in listed if not offer.covers(stake)), money):
        yield f"It leaves out {large}: a payout could pass max_payout."
    if not listed and not offer.covers(table.max_stake):
        yield "It leaves out its larger stakes: a payout could pass max_payout."


def _amounts(amounts: Iterable[int], money: Money) -> str:
    return ", ".join(map(money.format, amounts))


def _count(number: int, unit: str) -> str:
    return f"{number} {unit}{'' if number == 1 else 's'}"
