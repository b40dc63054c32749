"""A grant of free rounds."""

from datetime import UTC, datetime

from marshmallow import Schema, fields, validate

from schemas.fields import amount, currency_code, name, whole
from schemas.limits import MAX_FREE_ROUNDS

_USABLE = validate.Range(
    datetime(2000, 1, 1, tzinfo=UTC),
    datetime(9000, 1, 1, tzinfo=UTC),
    error="Must be in the future, and before the year 9000.",
)


class GrantRequest(Schema):
    reference = name(required=True)
    table = name(required=True)
    stake = amount(required=True)
    count = whole(1, MAX_FREE_ROUNDS, required=True)
    expires_at = fields.AwareDateTime(required=True, validate=_USABLE)
    currency = currency_code()
