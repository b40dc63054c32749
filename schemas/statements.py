"""What may be said of a provider's or a wallet's statement."""

from marshmallow import fields, validate

from schemas.fields import choice, text
from schemas.paging import LimitQuery
from schemas.report_queries import DaysQuery, MarketQuery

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


class WalletComparisonQuery(MarketQuery, _ReadingQuery):
    word = _pairs("MEANING:WORD", WALLET_MEANINGS["type"] + _STATUSES, shortest=0)


class ComparisonsQuery(MarketQuery, LimitQuery):
    after = text(64)
