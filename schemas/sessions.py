"""Launching the table from an operator's lobby."""

from marshmallow import Schema, ValidationError, validates

from schemas.addresses import is_web_address
from schemas.answer_fields import string
from schemas.answers import Token
from schemas.fields import brand_id, choice, currency_code, name, player_id, text, whole

MAX_SESSION_ID = 255
MAX_URL = 2000


class SessionRequest(Schema):
    player = player_id(required=True)
    wallet = choice("purse", "seamless", allow_none=True)
    brand = brand_id(allow_none=True)
    currency = currency_code(allow_none=True)
    session = text(MAX_SESSION_ID, required=True)
    table = name(allow_none=True)
    lobby_url = text(MAX_URL, allow_none=True)
    reality_check_minutes = whole(1, 24 * 60, allow_none=True)

    @validates("lobby_url")
    def _is_a_web_address(self, url: str | None, **_: object) -> None:
        """The page links to it, so a `javascript:` address would run there."""
        if url is not None and not is_web_address(url):
            raise ValidationError("Must be a whole address that starts http:// or https://.")


class Launch(Token):
    url = string()
