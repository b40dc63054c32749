"""How a page of a list is asked for."""

from marshmallow import Schema

from schemas.fields import brand_id, currency_code, name, number, text
from schemas.requests import MAX_REFERENCE

DEFAULT_PAGE = 50
MAX_PAGE = 1000
MAX_CSV_PAGE = 10_000


class LimitQuery(Schema):
    limit = number(1, MAX_PAGE, load_default=DEFAULT_PAGE)


class PageQuery(LimitQuery):
    """The query of a list whose cursor is a number."""

    after = number(0)


class BrandQuery(Schema):
    brand = brand_id()


class TablesQuery(LimitQuery, BrandQuery):
    currency = currency_code()
    after = name()
    stake = number(1)


class TransfersQuery(PageQuery):
    reference = text(MAX_REFERENCE)
