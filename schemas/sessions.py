"""Launching the table from an operator's lobby."""

from typing import Any

from marshmallow import Schema, ValidationError, fields

from schemas.fields import (
    amount,
    brand_id,
    choice,
    currency_code,
    language_tag,
    name,
    player_id,
    text,
    whole,
)
from schemas.limits import MAX_REALITY_CHECK_MINUTES
from schemas.origins import is_web_address

MAX_SESSION_ID = 255
MAX_URL = 2000


def web_address(**options: Any) -> fields.String:
    """The table page links to it, so a `javascript:` address would run there."""
    field = text(MAX_URL, **options)
    field.validators.append(_is_a_web_address)
    return field


def _is_a_web_address(url: str) -> None:
    if not is_web_address(url):
        raise ValidationError("Must be a whole address that starts http:// or https://.")


class SessionRequest(Schema):
    player = player_id(required=True)
    wallet = choice("purse", "seamless", allow_none=True)
    brand = brand_id(allow_none=True)
    currency = currency_code(allow_none=True)
    session = text(MAX_SESSION_ID, required=True)
    table = name(allow_none=True)
    lobby_url = web_address(allow_none=True)
    cashier_url = web_address(allow_none=True)
    language = language_tag(allow_none=True)
    max_stake = amount(allow_none=True)
    reality_check_minutes = whole(1, MAX_REALITY_CHECK_MINUTES, allow_none=True)
