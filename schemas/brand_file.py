"""One `[[brands]]` entry of a brand file."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, post_load, validate

from schemas.fields import brand_id, name, web_address, whole
from schemas.limits import (
    MAX_AMOUNT,
    MAX_DECIMALS,
    MAX_HAND_SECONDS,
    MAX_REALITY_CHECK_MINUTES,
    is_time_zone,
)
from schemas.origins import read_frame_origin
from schemas.table_file import shown_name, switch

_MOST_STAKES = 100
_MOST_PAYOUT = 10**15
_IN_UNITS = {"invalid": 'Must be a whole number of the smallest unit: 10, not 0.10 or "10".'}
_NOT_EMPTY = validate.Length(min=1, error="Must not be empty. Leave the key out instead.")


def _time_zone(zone: str) -> None:
    if not is_time_zone(zone):
        raise ValidationError(f"{zone!r} is no IANA time zone, such as Europe/London.")


class _FrameOrigin(fields.String):
    def _deserialize(self, *given: Any, **options: Any) -> str:
        try:
            return read_frame_origin(super()._deserialize(*given, **options))
        except ValueError as error:
            raise ValidationError(str(error)) from None


class CurrencySchema(Schema):
    decimals = whole(0, MAX_DECIMALS)
    stakes = fields.List(
        whole(1, MAX_AMOUNT, error_messages=_IN_UNITS),
        validate=[_NOT_EMPTY, validate.Length(max=_MOST_STAKES)],
    )
    max_payout = whole(1, _MOST_PAYOUT, error_messages=_IN_UNITS)
    withdrawn = switch(default=False)

    @post_load
    def sort_stakes(self, entry: dict[str, Any], **_: Any) -> dict[str, Any]:
        return entry | ({"stakes": sorted(set(entry["stakes"]))} if "stakes" in entry else {})


class BrandEntrySchema(Schema):
    """One brand in a brand file. Each of its `currencies` is loaded by CurrencySchema."""

    id = brand_id(required=True)
    time_zone = fields.String(validate=_time_zone)
    frame_origins = fields.List(_FrameOrigin())
    tables = fields.List(name(), validate=_NOT_EMPTY)
    name = shown_name()
    min_hand_seconds = whole(1, MAX_HAND_SECONDS)
    reality_check_minutes = whole(1, MAX_REALITY_CHECK_MINUTES)
    auto_cash_out = switch(default=True)
    protection_url = web_address()
    withdrawn = switch(default=False)
    currencies = fields.Dict(
        load_default=dict,
        error_messages={"invalid": "Give each one a heading, as in [brands.currencies.EUR]."},
    )
