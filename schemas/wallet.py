"""The seamless wallet: what ops asks about it, and the calls that we make to it."""

from marshmallow import Schema, fields

from schemas.answer_fields import InMarket, integer, one_of, string
from schemas.answers import OUTCOMES, Pending
from schemas.fields import WalletCallId, choice, text, whole
from schemas.limits import MAX_AMOUNT
from schemas.paging import LimitQuery
from schemas.report_queries import MarketQuery
from schemas.requests import MAX_REFERENCE, ReasonRequest


def _free_rounds() -> fields.String:
    about = "Only in a free round, whose debit is of 0: the reference of its grant."
    return fields.String(metadata={"description": about})


class RetryRequest(Schema):
    id = WalletCallId(required=True)


class SettleRequest(RetryRequest, ReasonRequest):
    pass


class LostCallRequest(ReasonRequest):
    id = text(MAX_REFERENCE, required=True)
    type = choice("debit", "credit", "rollback", required=True)
    amount = whole(0, MAX_AMOUNT, required=True)


class OwedQuery(MarketQuery, LimitQuery):
    after = text(100)


class Owed(Pending, InMarket):
    player = string()
    seconds = integer()


class BalanceCall(Schema):
    type = one_of("balance")
    brand = string()
    player = string()
    session = string(null=True)
    currency = string()
    decimals = integer()


class DebitCall(BalanceCall):
    type = one_of("debit")
    id = fields.UUID(required=True)
    amount = integer()
    table = string()
    hand = integer()
    free = _free_rounds()


class CreditCall(DebitCall):
    type = one_of("credit")
    debit = fields.UUID(required=True)
    outcome = one_of(*OUTCOMES)


class RollbackCall(BalanceCall):
    type = one_of("rollback")
    id = fields.UUID(required=True)
    debit = fields.UUID(required=True)
    amount = integer()
    free = _free_rounds()


class WalletBalance(Schema):
    balance = integer()


class DebitRefusal(Schema):
    id = fields.UUID(required=True)
    code = string()
    message = fields.String()


class ClosingRefusal(Schema):
    code = one_of("already_closed")
