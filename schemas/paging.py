"""Lists: how a page is asked for, and how one looks."""

from functools import cache

from marshmallow import Schema, fields, validate

from schemas.answer_fields import boolean, integer, time
from schemas.fields import brand_id, currency_code, name, text
from schemas.requests import MAX_REFERENCE

DEFAULT_PAGE = 50
MAX_PAGE = 1000
MAX_CSV_PAGE = 10_000


class LimitQuery(Schema):
    limit = fields.Integer(load_default=DEFAULT_PAGE, validate=validate.Range(1, MAX_PAGE))


class PageQuery(LimitQuery):
    """The query of a list whose cursor is a number."""

    after = fields.Integer(validate=validate.Range(0, 10**15))


class BrandQuery(Schema):
    brand = brand_id()


class TablesQuery(LimitQuery, BrandQuery):
    currency = currency_code()
    after = name()
    stake = fields.Integer(validate=validate.Range(1, 10**15))


class TransfersQuery(PageQuery):
    reference = text(MAX_REFERENCE)


@cache
def page_of(item: type[Schema]) -> type[Schema]:
    members: dict[str, fields.Field[object]] = {
        "items": fields.List(fields.Nested(item), required=True),  # type: ignore[dict-item]
        "next": fields.String(required=True, allow_none=True),  # type: ignore[dict-item]
    }
    return type(f"{item.__name__}Page", (Schema,), members)


@cache
def dated_page_of(item: type[Schema]) -> type[Schema]:
    """A page of a list that workers fill, with how far they have come."""
    members = {"as_of": time(), "lag": integer(), "behind": boolean()}
    return type(f"{item.__name__}Page", (page_of(item),), members)
