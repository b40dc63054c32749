"""The feed. An item has the fields that every item has, and those of its `type`."""

from marshmallow import Schema, fields, validate

from schemas.answer_fields import boolean, integer, list_of, nested, string, time
from schemas.answers import OUTCOMES
from schemas.fields import choice
from schemas.paging import LimitQuery
from schemas.report_queries import MarketQuery
from schemas.requests import LIMIT_KINDS, PERIODS

LONGEST_CURSOR = 7900  # so that a URL stays within the 8,000 bytes that HTTP servers should take


class FeedQuery(MarketQuery, LimitQuery):
    after = fields.String(validate=validate.Length(max=LONGEST_CURSOR))


class FeedItem(Schema):
    id = string()
    type = string()  # no enum, so that a generated client survives a new type
    at = time()
    player = string(null=True)
    actor = string()
    seq = integer()
    shard = integer()
    position = integer()

    brand = fields.String()
    currency = fields.String()
    decimals = fields.Integer(strict=True)

    hand = fields.Integer(strict=True)
    row = fields.Integer(strict=True)
    table = fields.String()
    stake = fields.Integer(strict=True)
    payout = fields.Integer(strict=True)
    outcome = choice(*OUTCOMES)
    debit = fields.String(allow_none=True)
    free = fields.String(allow_none=True)

    count = fields.Integer(strict=True)
    left = fields.Integer(strict=True)
    expires_at = fields.AwareDateTime()
    house_seq = fields.Integer(strict=True)

    amount = fields.Integer(strict=True, allow_none=True)
    reference = fields.String()
    provider = fields.String(allow_none=True)
    reason = fields.String(allow_none=True)
    alarm_at_hand = fields.Integer(strict=True, allow_none=True)
    to_return = fields.Integer(strict=True)
    unseats = fields.Boolean()
    call = choice("debit", "credit", "rollback")

    kind = choice(*LIMIT_KINDS)
    period = choice(*PERIODS)
    starts_at = fields.AwareDateTime()
    until = fields.AwareDateTime()

    epoch = fields.Integer(strict=True)
    kept = fields.List(fields.Integer(strict=True))


class FeedPage(Schema):
    items = list_of(nested(FeedItem))
    next = string()
    more = boolean()
