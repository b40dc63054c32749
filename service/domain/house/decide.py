"""The house's commands, and the events that they lead to."""

from collections.abc import Iterable

from msgspec.structs import asdict, replace

from service.domain.brands import MAIN, Brand, BrandCurrency
from service.domain.events.house import (
    BrandConfigured,
    HouseEvent,
    Paused,
    Resumed,
    TableConfigured,
)
from service.domain.game.tables import Table
from service.domain.house.guards import InvalidBrand, InvalidTableLimits, check
from service.domain.house.offers import Offer, offers
from service.domain.house.state import NO_EDGE, House, evolve
from service.domain.money import Money
from service.log.envelope import HOUSE, Entry, Record
from service.log.origins import Command


class Enact(Command, frozen=True):
    """Record these events, all or none. Most house commands have nothing more to work out."""

    events: tuple[HouseEvent, ...]


class ApplyTables(Command, frozen=True):
    """Record those of `tables` that are new or changed. Tables left out stay as they are."""

    tables: tuple[Table, ...]
    reason: str | None = None


class ApplyBrands(Command, frozen=True):
    """Record those of `brands` that are new or changed. Brands left out stay as they are."""

    brands: tuple[Brand, ...]
    reason: str | None = None


class ChangeTableLimits(Command, frozen=True):
    table: str
    limits: dict[str, int]
    reason: str


HouseCommand = Enact | ApplyTables | ApplyBrands | ChangeTableLimits


def decide(house: House, command: HouseCommand) -> list[HouseEvent]:
    events = _propose(house, command)
    for event in events:
        check(house, event)
        house = supposing(house, event)
    for event in events:
        if isinstance(event, BrandConfigured):
            _check_offers(house, event)
    return events


def configured(table: Table, reason: str | None = None) -> TableConfigured:
    return TableConfigured(**asdict(table), reason=reason)


def brand_changes(
    house: House, brands: Iterable[Brand], reason: str | None = None
) -> list[HouseEvent]:
    whole = (_completed(house, brand) for brand in brands)
    changed = (brand for brand in whole if brand != house.brands.get(brand.id))
    return [BrandConfigured(**asdict(brand), reason=reason) for brand in changed]


def check_rounding(table: Table) -> None:
    """Refuse a table that rounds unfairly. Old logs may hold such tables, so it is no guard."""
    if table.min_stake > 0 and not table.is_fair(table.min_stake):
        share = float(table.rounding(table.min_stake))
        raise InvalidTableLimits(
            f"Payouts are rounded down, which could take {share:.0%} of the min_stake of"
            f" {table.id!r}. The most allowed is a tenth. Choose a multiple of its par, or any"
            " min_stake from 10 on."
        )


def _check_offers(house: House, brand: Brand) -> None:
    """Refuse a brand that leaves a table no stake. It is no guard: a later table may have none."""
    for table_id in brand.tables or ():
        if table_id not in house.tables:
            known = ", ".join(house.tables)
            complaint = f"There is no table {table_id!r}. The tables are: {known}."
            raise InvalidBrand(brand, "tables", complaint)
    for code in brand.offered_currencies:
        for offer in offers(house, brand, code):
            if not offer.stakes:
                raise _no_stake(brand, code, offer)


def _no_stake(brand: Brand, code: str, offer: Offer) -> InvalidBrand:
    table, words = offer.table, Money(code, offer.currency.decimals).words
    way_out = "or leave the table out of `tables`."
    if fair := Offer(table, replace(offer.currency, max_payout=None)).stakes:
        most = table.largest_payout(fair[0])
        complaint = (
            f"It leaves {table.id} no stake: the least, {words(fair[0])}, can pay {words(most)}."
            f" Make it {most} or more, {way_out}"
        )
        return InvalidBrand(brand, f"currencies.{code}.max_payout", complaint)
    complaint = (
        f"At {table.id}, rounding could take over a tenth of each. Add one of 10 or more, {way_out}"
    )
    return InvalidBrand(brand, f"currencies.{code}.stakes", complaint)


def _propose(house: House, command: HouseCommand) -> list[HouseEvent]:
    match command:
        case Enact((Resumed(str(table), _, None) as resumed,)) if table in house.unconfirmed_tables:
            # Any verifier must find a pause in the log before the event that lifts it.
            own_pause = [resumed] if (None, table) in house.pauses else []
            return [*own_pause, Paused(table, NO_EDGE), resumed]
        case Enact(events):
            return list(events)
        case ApplyTables(tables, reason):
            return [configured(new, reason) for new in tables if new != house.tables.get(new.id)]
        case ApplyBrands(brands, reason):
            return brand_changes(house, brands, reason)
        case ChangeTableLimits(table, limits, reason):
            check_rounding(changed := replace(house.table(table), **limits))
            return [configured(changed, reason)]


def _completed(house: House, brand: Brand) -> Brand:
    """The brand, with each currency that it leaves out withdrawn. Main keeps the store's own."""
    before = house.brands.get(brand.id, brand).currencies
    kept = {code: replace(currency, withdrawn=True) for code, currency in before.items()}
    if brand.id == MAIN:
        kept[house.currency] = BrandCurrency(house.decimals)
    return replace(brand, currencies=kept | brand.currencies)


def supposing(house: House, *events: HouseEvent) -> House:
    """The house as these events would leave it."""
    for event in events:
        record = Record(HOUSE, house.head.seq + 1, "", "", "", None, event)
        house = evolve(house, Entry(record, b"", ""))
    return house
