"""How a page of a list is asked for."""

from marshmallow import Schema, fields, validate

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
