"""The fields of answers. Each is always present, and is null only where `null` allows it."""

from typing import Any

from marshmallow import Schema, fields, validate

from schemas.fields import whole


def integer(null: bool = False) -> fields.Integer:
    return fields.Integer(strict=True, required=True, allow_none=null)


def string(null: bool = False) -> fields.String:
    return fields.String(required=True, allow_none=null)


def boolean() -> fields.Boolean:
    return fields.Boolean(required=True)


def time(null: bool = False) -> fields.AwareDateTime:
    return fields.AwareDateTime(required=True, allow_none=null)


def date(null: bool = False, key: str | None = None) -> fields.Date:
    return fields.Date(required=True, allow_none=null, data_key=key)


def one_of(*choices: str, null: bool = False) -> fields.String:
    return fields.String(required=True, allow_none=null, validate=validate.OneOf(choices))


def nested(schema: type[Schema], null: bool = False) -> fields.Nested:
    return fields.Nested(schema, required=True, allow_none=null)


def list_of(item: fields.Field[Any]) -> fields.List[Any]:
    return fields.List(item, required=True)


def card(null: bool = False) -> fields.Integer:
    return whole(0, 7, required=True, allow_none=null)


class InMarket(Schema):
    """The brand and the currency that an item's amounts belong to."""

    brand = string()
    currency = string()
    decimals = integer()
