"""Which events the house's history may take next. `decide` and the verifier both ask here."""

from typing import assert_never

from service.domain.brands import Brand
from service.domain.events import house as events
from service.domain.game.tables import Table
from service.domain.house.keyring import rotation_text
from service.domain.house.state import House
from service.log.notes import InvalidNote, VerifierKey, open_note
from service.refusals import Conflict, InvalidValue, NotFound


class StoreExists(Conflict):
    """This Redis already holds a store."""


class TermsFixed(Conflict):
    """A table's rules, deck and par never change."""


class InvalidTableLimits(InvalidValue):
    """A table's limits contradict each other."""


class InvalidBrand(InvalidValue):
    """A brand contradicts the store's tables, or changes what is fixed for good."""

    def __init__(self, brand: Brand, key: str, complaint: str) -> None:
        super().__init__(f"Brand {brand.id!r}, {key}: {complaint}")


class AlreadyPaused(Conflict):
    """The table or house is paused already."""


class NotPaused(Conflict):
    """The table or house is not paused."""


class KeyExists(Conflict):
    """A key's name or id is used once only."""


class KeyNotFound(NotFound):
    """No key in use has this name or id."""


class AlreadyClosed(Conflict):
    """The day or break is closed already."""


class OutOfOrder(Conflict):
    """The house's history cannot take this event yet."""


def check(house: House, event: events.HouseEvent) -> None:
    if not house.store and not isinstance(event, events.StoreCreated):
        raise OutOfOrder("The house's history must start with StoreCreated.")
    match event:
        case events.StoreCreated():
            if house.store:
                raise StoreExists(f"This Redis already holds the store {house.store}.")
        case events.TableConfigured():
            _check_table(house, event)
        case events.BrandConfigured():
            _check_brand(house, event)
        case events.Paused(table, brand=brand):
            if _paused_itself(house, table, brand):
                raise AlreadyPaused(f"{table or brand or 'The house'} is paused already.")
        case events.Resumed(table, brand=brand):
            if not _paused_itself(house, table, brand):
                raise NotPaused(f"{table or brand or 'The house'} has no pause of its own to lift.")
        case events.StaffKeyIssued(name, brand=brand):
            if brand is not None:
                house.brand(brand)
            if name in house.staff_names:
                raise KeyExists(f"The name {name!r} was used before. Give the new key a new name.")
        case events.StaffKeyRevoked(name):
            if name in house.revoked or name not in house.staff_names:
                raise KeyNotFound(f"No staff key in use is named {name!r}.")
        case events.StaffTokensRevoked(name):
            _check_token_revocation(house, name)
        case events.SeedKeyAdded(key):
            if key in house.seed_keys:
                raise KeyExists(f"Seed key {key} was added before.")
        case events.SeedKeyRetired(key):
            _check_retirement(house, key)
        case events.LogKeyRotated():
            _check_rotation(house, event)
        case events.DayClosed(day):
            if day <= (last := house.closed_through.get(house.brand(event.brand).id, "")):
                raise AlreadyClosed(f"The days up to {last} are closed already.")
        case events.BreakClosed():
            if event.id in house.closed_breaks:
                raise AlreadyClosed(f"Break {event.id} is closed already.")
        case events.LogRestored(epoch):
            if epoch <= house.epoch:
                raise OutOfOrder(f"A restore must start an epoch after {house.epoch}.")
        case _:
            assert_never(event)


def _paused_itself(house: House, table: str | None, brand: str | None) -> bool:
    """Whether exactly this pause is in force. It raises if the brand or table is unknown."""
    return (brand and house.brand(brand).id, table and house.table(table).id) in house.pauses


def _check_brand(house: House, brand: Brand) -> None:
    before = house.brands.get(brand.id, brand)
    # The house's first event makes the main brand, so its second may still set the time zone.
    if brand.time_zone != before.time_zone and house.head.seq > 1:
        complaint = (
            f"It has been {before.time_zone} since the brand was created, and its days were counted"
            " so. Keep that, or add a brand with a new id."
        )
        raise InvalidBrand(brand, "time_zone", complaint)
    if dropped := before.currencies.keys() - brand.currencies.keys():
        raise InvalidBrand(brand, "currencies", f"{min(dropped)} can be withdrawn, not removed.")
    for code, currency in brand.currencies.items():
        if (fixed := house.currencies.get(code, currency).decimals) != currency.decimals:
            complaint = f"{code} has {fixed} decimals in this store, and that is fixed for good."
            raise InvalidBrand(brand, f"currencies.{code}.decimals", complaint)


def _check_table(house: House, table: Table) -> None:
    if table.id in house.tables and house.tables[table.id].terms != table.terms:
        raise TermsFixed(
            f"The rules, deck and par of {table.id!r} are fixed. Give the new terms a new id."
        )
    if not 0 < table.min_stake <= min(table.max_stake, table.max_buy_in):
        raise InvalidTableLimits(f"min_stake of {table.id!r} is above max_stake or max_buy_in.")
    if not 0 < table.min_buy_in <= table.max_buy_in:
        raise InvalidTableLimits(f"min_buy_in of {table.id!r} is above max_buy_in.")


def _check_token_revocation(house: House, name: str) -> None:
    if name not in house.revoked:
        raise OutOfOrder(f"Revoke the key {name!r} before its tokens, or it could issue more.")
    if name in house.tokens_revoked:
        raise KeyNotFound(f"The key {name!r} and its tokens are revoked already.")


def _check_retirement(house: House, key: str) -> None:
    if key in house.retired or key not in house.seed_keys:
        raise KeyNotFound(f"No seed key in use has the id {key!r}.")
    if key == house.seed_keys[-1]:
        raise OutOfOrder(f"Seed key {key} serves new hands. Add its successor first.")


def _check_rotation(house: House, event: events.LogKeyRotated) -> None:
    VerifierKey.parse(event.log_key)
    signer = event.log_key if event.lost else house.log_keys[-1]
    signed = open_note(event.note, [VerifierKey.parse(signer)])
    if signed != rotation_text(house.store, event.log_key):
        raise InvalidNote("The old log key did not sign for this new one.")
