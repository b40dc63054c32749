"""What the reports may be asked."""

from datetime import UTC, date, datetime, timedelta
from typing import Any

from marshmallow import Schema, ValidationError, fields, pre_load, validate, validates_schema

from schemas.answers import OUTCOMES
from schemas.fields import brand_id, choice, currency_code, name, player_id, text
from schemas.paging import DEFAULT_PAGE, MAX_CSV_PAGE, MAX_PAGE, LimitQuery, PageQuery

EARLIEST, LATEST = date(1970, 1, 1), date(2199, 12, 31)

_OUT_OF_RANGE = f"Must lie from {EARLIEST} to {LATEST}."
_MAY_BE_BLANK = ("from", "to", "provider", "brand", "currency")


def day(key: str) -> fields.Date:
    return fields.Date(
        data_key=key,
        validate=validate.Range(EARLIEST, LATEST, error=_OUT_OF_RANGE),
        error_messages={"invalid": "Must be a date, such as 2026-12-25."},
    )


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
        """A form or a dashboard sends `from=&to=` for fields that were left empty."""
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
    after = fields.String(
        validate=validate.Regexp(
            r"^\d{4}-\d\d-\d\d(~[!-~]{1,48})?(?!\n)$", error="Must be an earlier page's `next`."
        )
    )


class BreaksQuery(MarketQuery, LimitQuery):
    status = choice("open", "closed", load_default="open")
    player = player_id()
    after = text(64)


class ListQuery(MarketQuery, _Formatted):
    """A list that is also given as CSV, whose pages may be longer."""

    limit = fields.Integer(load_default=DEFAULT_PAGE, validate=validate.Range(1, MAX_CSV_PAGE))

    @validates_schema
    def _fits_a_page(self, data: dict[str, Any], **_: Any) -> None:
        if data["limit"] > MAX_PAGE and data.get("format") != "csv":
            raise ValidationError(f"Must be at most {MAX_PAGE}, unless format is csv.", "limit")


class TimelineQuery(_Ordered, ListQuery):
    first = _Bound(data_key="from", metadata={"type": "string"})
    last = _Bound(data_key="to", metadata={"type": "string"})
    player = player_id()
    after = fields.String(
        validate=validate.Regexp(r"^[0-9a-f]{30}(?!\n)$", error="Must be an earlier page's `next`.")
    )


class SettledHandsQuery(TimelineQuery):
    table = name()
    outcome = choice(*OUTCOMES)
    min_payout = fields.Integer(load_default=0, validate=validate.Range(0, 10**18))


class ActionsQuery(TimelineQuery):
    scope = choice("controls", "accounts", "all")
    type = name()
    actor = text(80)
