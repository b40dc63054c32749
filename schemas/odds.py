"""The odds of the next row, and the luck report."""

from marshmallow import Schema, fields, validate

from schemas.answer_fields import boolean, date, integer, list_of, nested, one_of, string, time
from schemas.report_queries import MarketQuery

ALARM_KINDS = (
    *("falls", "cards", "sets", "table_return"),
    *("unlucky_falls", "unlucky_cards", "unlucky_sets"),
)


def _chance(description: str) -> fields.Float:
    within = validate.Range(0, 1)
    return fields.Float(required=True, validate=within, metadata={"description": description})


def _share_of_stakes(description: str) -> fields.Float:
    return fields.Float(required=True, allow_none=True, metadata={"description": description})


class ExactOdds(Schema):
    """The same chances as fractions in lowest terms, such as "61/420"."""

    stands = string()
    spends_gate = string()
    falls = string()


class Odds(Schema):
    row = integer()
    stands = _chance("The row stands without the Gate.")
    spends_gate = _chance("The Gate is spent, and saves the row.")
    falls = _chance("Misfortune, whether or not the Gate was tried.")
    exact = nested(ExactOdds)


class LuckQuery(MarketQuery):
    to = fields.Date(metadata={"description": "The week's last day. Today by default."})


class Reading(Schema):
    hands = integer()
    stakes = integer()
    payouts = integer()
    actual_return = _share_of_stakes("Null with no hands.")
    limit = _share_of_stakes("The upper control limit. Null with no hands or no ceiling.")
    above_limit = boolean()


class DayReading(Reading):
    day = date()


class TableLuck(Schema):
    table = string()
    currency = string()
    decimals = integer()
    ceiling = _share_of_stakes("The high end of the table's best return, if that is known.")
    all_time = nested(Reading)
    days = list_of(nested(DayReading))


class Alarm(Schema):
    kind = one_of(*ALARM_KINDS)
    player = string(null=True)
    table = string()
    hand = integer(null=True)
    day = date(null=True)
    at = time()
    detail = string()


class LuckReport(Schema):
    tables = list_of(nested(TableLuck))
    alarm_counts = fields.Dict(one_of(*ALARM_KINDS), integer(), required=True)
    alarms = list_of(nested(Alarm))
