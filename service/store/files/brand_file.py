"""Brand files. Every complaint names the brand and the key."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec
from marshmallow import ValidationError

from schemas.brand_file import BrandEntrySchema, CurrencySchema
from schemas.limits import CURRENCY_PATTERN
from service.domain.brands import MAIN, Brand
from service.domain.currencies import USUAL_DECIMALS
from service.domain.money import Money
from service.store.files.toml_file import InvalidFile, read_entries
from service.validation import explain


def read_brands(data: bytes, currencies: Mapping[str, Money]) -> tuple[Brand, ...]:
    """The brands of a TOML file. `currencies` are the store's, whose decimals need no repeating."""
    decimals = USUAL_DECIMALS | {code: money.decimals for code, money in currencies.items()}
    return tuple(
        _brand(entry, decimals) for entry in read_entries(data, "brand", BrandEntrySchema())
    )


def _brand(entry: dict[str, Any], decimals: Mapping[str, int]) -> Brand:
    given = entry["currencies"]
    try:
        if not given and entry["id"] != MAIN:
            raise ValidationError("Add one at least, as in [brands.currencies.EUR].")
        currencies = {code: _currency(code, given[code], decimals) for code in given}
    except ValidationError as error:
        complaint = explain(ValidationError({"currencies": error.messages}))
        raise InvalidFile(f"Brand {entry['id']!r}, {complaint}") from error
    return msgspec.convert(entry | {"currencies": currencies}, Brand)


def _currency(code: str, given: Any, decimals: Mapping[str, int]) -> dict[str, Any]:
    try:
        _check_code(code, decimals)
        currency: dict[str, Any] = CurrencySchema().load(given)
        if currency.setdefault("decimals", decimals.get(code)) is None:
            unknown = f"Give it, since {code} is no currency of ISO 4217."
            raise ValidationError({"decimals": [unknown]})
    except ValidationError as error:
        raise ValidationError({code: error.messages}) from None
    return currency


def _check_code(code: str, decimals: Mapping[str, int]) -> None:
    """Refuse a misspelt currency code. It is fixed for good, so `eur` must not join EUR."""
    if code in decimals:
        return
    for known in decimals:
        if known.casefold() == code.casefold():
            raise ValidationError(f"Write it as {known}.")
    if not re.fullmatch(CURRENCY_PATTERN, code):
        raise ValidationError("Must be a code of 1 to 16 letters and digits, as in EUR.")
