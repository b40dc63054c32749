"""The report of seamless rounds."""

from marshmallow import Schema, fields

from schemas.answer_fields import InMarket, integer, list_of, nested, one_of, string, time
from schemas.answers import OUTCOMES
from schemas.fields import WalletCallId
from schemas.report_queries import TimelineQuery

STATUSES = (
    *("requested", "refused", "playing", "owed", "closed"),
    *("already_closed", "settled_by_other_means", "confirmed_late"),
)


class RoundsQuery(TimelineQuery):
    class Meta:
        exclude = ("player",)

    id = WalletCallId()
    lost = fields.Boolean(load_default=False)


class Round(InMarket):
    id = string()
    requested_at = time()
    player = string()
    session = string(null=True)
    table = string()
    hand = integer()
    stake = integer()
    status = one_of(*STATUSES)
    outcome = one_of(*OUTCOMES, null=True)
    code = string(null=True)
    closing = one_of("credit", "rollback", null=True)
    closing_id = string(null=True)
    closing_amount = integer(null=True)
    closed_at = time(null=True)
    free = string(null=True)


class RoundWithLink(Round):
    replay_url = string(null=True)


class RoundPage(Schema):
    items = list_of(nested(Round))
    next = string(null=True)
    as_of = time()
