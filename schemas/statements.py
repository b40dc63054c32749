"""What may be said of a provider's or a wallet's statement, and what its comparison answers."""

from marshmallow import Schema, fields, validate

from schemas.answer_fields import boolean, date, integer, list_of, nested, one_of, string, time
from schemas.answers import StatementPreview
from schemas.fields import brand_id, choice, currency_code, text
from schemas.paging import LimitQuery
from schemas.report_queries import DaysQuery
from schemas.reports import BOOK_STATUSES, Period

FIELDS = (
    *("date", "reference", "player", "type", "note", "direction", "status", "currency"),
    *("amount", "debit", "credit", "net", "fee", "refunded", "disputed", "dispute_status"),
)
_TYPES = ("deposit", "withdrawal", "payment", "refund", "chargeback", "fee", "internal")
CALLS = ("debit", "credit", "rollback")
_STATUSES = ("completed", "pending", "failed", "reversed")
MEANINGS = {  # that a word can have, in each field's column
    "type": _TYPES,
    "direction": _TYPES[:2],
    "status": _STATUSES,
    "dispute_status": _STATUSES[:3],
}
WALLET_MEANINGS = MEANINGS | {"type": (*CALLS, "internal")}
DATE_ORDERS = ("dmy", "mdy", "ymd")
DECIMAL_MARKS = ("point", "comma")
_MOST_PAIRS = 100


def _pairs(form: str, keys: tuple[str, ...], shortest: int) -> fields.List[str]:
    error = f"Must be {form}, the first one of {', '.join(keys)}."
    pair = validate.Regexp(rf"^({'|'.join(keys)}):[\s\S]{{{shortest},510}}$", error=error)
    most = validate.Length(max=_MOST_PAIRS)
    return fields.List(fields.String(validate=pair), load_default=list, validate=most)


class _ReadingQuery(DaysQuery):
    column = _pairs("FIELD:NAME", FIELDS, shortest=1)
    date_order = choice(*DATE_ORDERS)
    decimal_mark = choice(*DECIMAL_MARKS)


class ComparisonQuery(_ReadingQuery):
    provider = text(64)
    word = _pairs("MEANING:WORD", _TYPES + _STATUSES, shortest=0)


class WalletComparisonQuery(_ReadingQuery):
    brand = brand_id()
    currency = currency_code()
    word = _pairs("MEANING:WORD", WALLET_MEANINGS["type"] + _STATUSES, shortest=0)


class ComparisonsQuery(LimitQuery):
    brand = brand_id()
    currency = currency_code()
    after = text(64)


class _Movement(Schema):
    reference = string()
    player = string(null=True)
    type = one_of("deposit", "withdrawal", *CALLS)
    amount = integer()


class StatementLine(_Movement):
    row = integer()
    date = date()
    kind = one_of("payment", "refund", "chargeback", "fee")
    status = one_of("completed", "pending", "failed", "reversed")
    currency = string(null=True)


class LoggedTransfer(_Movement):
    at = time()
    provider = string(null=True)
    refused = fields.Boolean()
    booked_by_ops = fields.Boolean()


class Discrepancy(Schema):
    kind = string()
    reference = string()
    player = string(null=True)
    amount = integer()
    row = integer(null=True)
    detail = string()
    statement = nested(StatementLine, null=True)
    log = nested(LoggedTransfer, null=True)


class _Counts(Period):
    status = one_of(*BOOK_STATUSES)
    compared = boolean()
    sha256 = string()
    of_wallet = boolean()
    brand = string()
    currency = string()
    decimals = integer()
    provider = string(null=True)
    rows = integer()
    matched = integer()
    ignored = integer()
    outside_period = integer()
    mismatches = integer()


class KeptComparison(_Counts):
    id = string()
    at = time()
    by = string()
    open_breaks = integer()


class Comparison(_Counts):
    id = string(null=True)
    as_of = time()
    lag = integer()
    breaks = list_of(nested(Discrepancy))
    preview = nested(StatementPreview)
