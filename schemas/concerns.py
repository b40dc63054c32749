"""The answer of the route that lists concerns."""

from marshmallow import Schema, fields

from schemas.answer_fields import integer, list_of, nested, string


class Concern(Schema):
    """Only a statistical concern has a `probability`."""

    kind = string()
    detail = string()
    count = integer()
    probability = fields.Float(required=True, allow_none=True)
    player = string(null=True)
    table = string(null=True)
    hand = integer(null=True)
    at = string(null=True)


class Unvouched(Schema):
    kind = string()
    count = integer()
    detail = string()


class ConcernReport(Schema):
    """`lag` counts the events that the verifier has yet to read."""

    concern_count = integer()
    concerns = list_of(nested(Concern))
    unvouched = list_of(nested(Unvouched))
    lag = integer()
