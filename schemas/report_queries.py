"""What the reports may be asked."""

from datetime import UTC, date, datetime, timedelta
from typing import Any

from marshmallow import Schema, ValidationError, fields, pre_load, validate, validates_schema

from schemas.fields import (
    WalletCallId,
    brand_id,
    choice,
    currency_code,
    name,
    number,
    player_id,
    text,
)
from schemas.limits import PLAYER_ID_PATTERN
from schemas.paging import DEFAULT_PAGE, MAX_CSV_PAGE, MAX_PAGE, LimitQuery, PageQuery
from schemas.requests import MAX_REFERENCE

EARLIEST, LATEST = date(1970, 1, 1), date(2199, 12, 31)
LONGEST_CURSOR = 7900  # so that a URL stays within the 8,000 bytes that HTTP servers should take

_MOST = 10**18  # of an amount that is asked for
_OUT_OF_RANGE = f"Must lie from {EARLIEST} to {LATEST}."
_MAY_BE_BLANK = ("from", "to", "provider", "brand", "currency")


def day(key: str) -> fields.Date:
    return fields.Date(
        data_key=key,
        validate=validate.Range(EARLIEST, LATEST, error=_OUT_OF_RANGE),
        error_messages={"invalid": "Must be a date, such as 2026-12-25."},
    )


def _cursor(pattern: str) -> fields.String:
    error = "Must be an earlier page's `next`."
    return fields.String(validate=validate.Regexp(rf"^{pattern}(?!\n)$", error=error))


class _Bound(fields.Field[datetime]):
    """A time, or a date that stands for the start or the end of its day.

    A date is loaded with no time zone, since the brand that is asked for gives it one.
    """

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> datetime:
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            raise ValidationError(
                "Must be a date, or a time such as 2026-12-25T09:00:00Z. Send + as %2B."
            ) from None
        if not EARLIEST <= moment.date() <= LATEST:
            raise ValidationError(_OUT_OF_RANGE)
        if len(value) <= len("2026-12-25"):
            return moment + timedelta(days=self.data_key == "to")
        return _in_utc(moment)


def _in_utc(moment: datetime) -> datetime:
    return moment.replace(tzinfo=moment.tzinfo or UTC)


class _Ordered(Schema):
    @pre_load
    def _blank_is_left_out(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        """Drop the `from=&to=` that a form or a dashboard sends for empty fields."""
        return {k: v for k, v in data.items() if v != "" or k not in _MAY_BE_BLANK}

    @validates_schema
    def _in_order(self, data: dict[str, Any], **_: Any) -> None:
        first, last = data.get("first"), data.get("last")
        if (
            first
            and last
            and (_in_utc(first) >= _in_utc(last) if isinstance(last, datetime) else first > last)
        ):
            raise ValidationError("The period must end after it starts.", "to")


class MarketQuery(Schema):
    brand = brand_id()
    currency = currency_code()


class _Formatted(Schema):
    format = choice("json", "csv")


class DaysQuery(_Ordered):
    first = day("from")
    last = day("to")


class ReportQuery(DaysQuery, MarketQuery, _Formatted):
    pass


class SeriesQuery(ReportQuery):
    interval = choice("hour", "day", "month", load_default="day")


class PlayerStatementQuery(DaysQuery, _Formatted, PageQuery):
    order = choice("oldest", "newest", load_default="oldest")


class ClosedDaysQuery(DaysQuery, MarketQuery, LimitQuery):
    after = _cursor(r"\d{4}-\d\d-\d\d(~[!-~]{1,48})?")


class BreaksQuery(MarketQuery, LimitQuery):
    status = choice("open", "closed", load_default="open")
    player = player_id()
    after = text(64)


class ListQuery(MarketQuery, _Formatted):
    """A list that is also given as CSV, whose pages may be longer."""

    limit = number(1, MAX_CSV_PAGE, load_default=DEFAULT_PAGE)

    @pre_load
    def _file_is_a_full_page(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        """Give CSV the longest page by default: a saved file does not show that more follows."""
        return {"limit": MAX_CSV_PAGE, **data} if data.get("format") == "csv" else data

    @validates_schema
    def _fits_a_page(self, data: dict[str, Any], **_: Any) -> None:
        if data["limit"] > MAX_PAGE and data.get("format") != "csv":
            raise ValidationError(f"Must be at most {MAX_PAGE}, unless format is csv.", "limit")


class TimelineQuery(_Ordered, ListQuery):
    first = _Bound(data_key="from", metadata={"type": "string"})
    last = _Bound(data_key="to", metadata={"type": "string"})
    player = player_id()
    after = _cursor(r"[0-9a-f]{30}")


class SettledHandsQuery(TimelineQuery):
    table = name()
    outcome = choice("cashed_out", "misfortune", "top", "jackpot", "void")
    min_payout = number(0, _MOST, load_default=0)


class ActionsQuery(TimelineQuery):
    scope = choice("controls", "accounts", "all")
    type = name()
    actor = text(80)


class PlayersQuery(ListQuery):
    search = text(64)
    standing = choice("active", "suspended", "excluded", "excluded_permanently", "closed")
    min_balance = number(-_MOST, _MOST)
    max_balance = number(-_MOST, _MOST)
    after = _cursor(f"-?[0-9]{{1,18}}~{PLAYER_ID_PATTERN}")

    @pre_load
    def _as_typed(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        """Drop a form's empty fields, and the spaces around a pasted id."""
        return {name: value.strip() for name, value in data.items() if value.strip()}

    @validates_schema
    def _in_order(self, data: dict[str, Any], **_: Any) -> None:
        if data.get("min_balance", -_MOST) > data.get("max_balance", _MOST):
            raise ValidationError("Must not be less than min_balance.", "max_balance")


class OpenHandsQuery(ListQuery):
    after = _cursor(f"[0-9T:.Z-]{{24}}~{PLAYER_ID_PATTERN}")


class AllTransfersQuery(TimelineQuery):
    type = choice("deposit", "withdrawal", "adjustment")
    reference = text(MAX_REFERENCE)
    provider = text(64)
    actor = text(80)


class BalancesQuery(ListQuery):
    date = day("date")
    after = player_id()


class RoundsQuery(TimelineQuery):
    class Meta:
        exclude = ("player",)

    id = WalletCallId()
    lost = fields.Boolean(load_default=False)


class OwedQuery(MarketQuery, LimitQuery):
    after = text(100)


class LuckQuery(MarketQuery):
    to = fields.Date(metadata={"description": "The week's last day. Today by default."})


class FeedQuery(MarketQuery, LimitQuery):
    after = fields.String(validate=validate.Length(max=LONGEST_CURSOR))
