"""What the back office's lists may be asked, and what they answer."""

from typing import Any

from marshmallow import ValidationError, fields, pre_load, validate, validates_schema

from schemas import answers
from schemas.answer_fields import InMarket, boolean, date, integer, one_of, string, time
from schemas.fields import choice, player_id, text
from schemas.limits import PLAYER_ID_PATTERN
from schemas.paging import dated_page_of
from schemas.report_queries import ListQuery, TimelineQuery, day
from schemas.reports import BOOK_STATUSES
from schemas.requests import MAX_REFERENCE

STANDINGS = ("active", "suspended", "excluded", "excluded_permanently", "closed")


def _cursor(first_part: str) -> fields.String:
    pattern = rf"^{first_part}~{PLAYER_ID_PATTERN}(?!\n)$"
    return fields.String(
        validate=validate.Regexp(pattern, error="Must be an earlier page's `next`.")
    )


def _balance() -> fields.Integer:
    return fields.Integer(validate=validate.Range(-(10**18), 10**18))


class PlayersQuery(ListQuery):
    search = text(64)
    standing = choice(*STANDINGS)
    min_balance = _balance()
    max_balance = _balance()
    after = _cursor("-?[0-9]{1,18}")

    @pre_load
    def _as_typed(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        """A form sends its empty fields too, and a pasted id often has a space at one end."""
        return {name: value.strip() for name, value in data.items() if value.strip()}

    @validates_schema
    def _in_order(self, data: dict[str, Any], **_: Any) -> None:
        if data.get("min_balance", -(10**18)) > data.get("max_balance", 10**18):
            raise ValidationError("Must not be less than min_balance.", "max_balance")


class OpenHandsQuery(ListQuery):
    after = _cursor("[0-9T:.Z-]{24}")


class AllTransfersQuery(TimelineQuery):
    type = choice("deposit", "withdrawal", "adjustment")
    reference = text(MAX_REFERENCE)
    provider = text(64)
    actor = text(80)


class BalancesQuery(ListQuery):
    date = day("date")
    after = player_id()


class _Holdings(InMarket):
    purse = integer()
    stack = integer()
    in_play = integer()
    balance = integer()


class Account(_Holdings):
    id = string()
    opened_at = time()
    last_event_at = time()
    seamless = boolean()
    hands_played = integer()
    suspended = boolean()
    excluded_until = time(null=True)
    excluded_permanently = boolean()
    closed = boolean()


class OpenHand(InMarket):
    player = string()
    number = integer()
    table = string()
    stake = integer()
    row = integer()
    payout = integer()
    started_at = time()
    moved_at = time()


class PlayerTransfer(answers.Transfer, InMarket):
    player = string()


class Balance(_Holdings):
    player = string()


class Balances(dated_page_of(Balance)):  # type: ignore[misc]
    date = date()
    status = one_of(*BOOK_STATUSES)
    closing = integer(null=True)
    ended = boolean()
