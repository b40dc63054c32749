"""The bodies of commands. Unknown fields are refused."""

from datetime import UTC, datetime
from typing import Any

from marshmallow import Schema, ValidationError, fields, validate, validates_schema

from schemas.fields import (
    WalletCallId,
    amount,
    brand_id,
    choice,
    currency_code,
    digest,
    language_tag,
    name,
    player_id,
    text,
    web_address,
    whole,
)
from schemas.limits import MAX_AMOUNT, MAX_FREE_ROUNDS, MAX_REALITY_CHECK_MINUTES

MAX_REFERENCE = 200
MAX_REASON = 1000
MAX_EXCLUSION_DAYS = 36_500
_USABLE = validate.Range(
    datetime(2000, 1, 1, tzinfo=UTC),
    datetime(9000, 1, 1, tzinfo=UTC),
    error="Must be in the future, and before the year 9000.",
)


class Empty(Schema):
    pass


class OpenAccountRequest(Schema):
    id = player_id(required=True)


class GuestRequest(Schema):
    token = text(4096)


class SessionRequest(Schema):
    player = player_id(required=True)
    wallet = choice("purse", "seamless", allow_none=True)
    brand = brand_id(allow_none=True)
    currency = currency_code(allow_none=True)
    session = text(255, required=True)
    table = name(allow_none=True)
    lobby_url = web_address(allow_none=True)
    cashier_url = web_address(allow_none=True)
    language = language_tag(allow_none=True)
    max_stake = amount(allow_none=True)
    reality_check_minutes = whole(1, MAX_REALITY_CHECK_MINUTES, allow_none=True)


class TransferRequest(Schema):
    amount = amount(required=True)
    reference = text(MAX_REFERENCE, required=True)
    provider = text(64, load_default=None)


class BookingRequest(TransferRequest):
    reason = text(MAX_REASON, required=True)


class AdjustmentRequest(Schema):
    amount = whole(-MAX_AMOUNT, MAX_AMOUNT, required=True)
    reference = text(MAX_REFERENCE, required=True)
    reason = text(MAX_REASON, required=True)

    @validates_schema
    def _moves_gold(self, data: dict[str, Any], **_: Any) -> None:
        if data["amount"] == 0:
            raise ValidationError("Must not be 0.", "amount")


class BuyInRequest(Schema):
    table = name(required=True)
    amount = amount(required=True)


class CashOutAt(Schema):
    row = whole(2, 8)
    payout = amount()

    @validates_schema
    def _names_a_target(self, data: dict[str, Any], **_: Any) -> None:
        if not data:
            raise ValidationError("Give a row, a payout or both.")


class BetRequest(Schema):
    stake = amount(required=True)
    client_seed = text(64, required=True)
    commitment = digest(required=True)
    table = name()
    free = name()
    cash_out_at = fields.Nested(CashOutAt)


class RowRequest(Schema):
    row = whole(2, 8, required=True)


class ReasonRequest(Schema):
    reason = text(MAX_REASON, required=True)


class PauseRequest(ReasonRequest):
    brand = brand_id()


class OptionalReasonRequest(Schema):
    reason = text(MAX_REASON)


class LimitRequest(OptionalReasonRequest):
    kind = choice("deposit", "loss", required=True)
    period = choice("day", "week", "month", required=True)
    amount = whole(0, MAX_AMOUNT, required=True, allow_none=True)


class SelfExclusionRequest(OptionalReasonRequest):
    days = whole(1, MAX_EXCLUSION_DAYS, required=True)


class TableLimitsRequest(ReasonRequest):
    min_stake = amount()
    max_stake = amount()
    min_buy_in = amount()
    max_buy_in = amount()

    @validates_schema
    def _changes_something(self, data: dict[str, Any], **_: Any) -> None:
        if len(data) == 1:
            raise ValidationError("Give min_stake, max_stake, min_buy_in or max_buy_in.")


class GrantRequest(Schema):
    reference = name(required=True)
    table = name(required=True)
    stake = amount(required=True)
    count = whole(1, MAX_FREE_ROUNDS, required=True)
    expires_at = fields.AwareDateTime(required=True, validate=_USABLE)
    currency = currency_code()


class RetryRequest(Schema):
    id = WalletCallId(required=True)


class SettleRequest(RetryRequest, ReasonRequest):
    pass


class LostCallRequest(ReasonRequest):
    id = text(MAX_REFERENCE, required=True)
    type = choice("debit", "credit", "rollback", required=True)
    amount = whole(0, MAX_AMOUNT, required=True)


class LinkRequest(Schema):
    link = text(1024, required=True)
