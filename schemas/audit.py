"""Requests and answers of the audit routes."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, pre_load, validate, validates_schema

from schemas import answers
from schemas.answer_fields import integer, list_of, nested, one_of, string, time
from schemas.fields import digest, text
from schemas.paging import LimitQuery, PageQuery

MAX_LINES = 10_000
ACTIONS = ("commit", "request", "bet", "deal", "cash_out", "void", "settle")


def _count(least: int, **options: Any) -> fields.Integer:
    return fields.Integer(validate=validate.Range(least, 10**15), **options)


class SeedQuery(PageQuery):
    server_seed = digest()
    commitment = digest()

    @pre_load
    def _tidy_pasted(self, data: dict[str, str], **_: Any) -> dict[str, str]:
        return {name: value.strip().lower() for name, value in data.items()}

    @validates_schema
    def _names_one(self, data: dict[str, Any], **_: Any) -> None:
        if ("server_seed" in data) == ("commitment" in data):
            raise ValidationError("Give either server_seed or commitment.")


class FindingsQuery(LimitQuery):
    after = fields.String(
        validate=validate.Regexp(r"[0-9]{1,4}-[0-9]{1,15}\Z", error="Must be a page's `next`.")
    )


class CosignaturesQuery(LimitQuery):
    after = fields.String(
        load_default="0-0",
        validate=validate.Regexp(r"[0-9]{1,9}-[0-9]{1,15}\Z", error="Must be {{epoch}}-{{size}}."),
    )


class InclusionQuery(Schema):
    position = _count(1, required=True)
    size = _count(1)


class ConsistencyQuery(Schema):
    old = _count(0, required=True, data_key="from")
    new = _count(0, data_key="to")


class LinesQuery(Schema):
    after = _count(0, load_default=0)
    limit = fields.Integer(load_default=MAX_LINES, validate=validate.Range(1, MAX_LINES))


class Checkpoint(Schema):
    shard = integer()
    size = integer()
    note = string()


class CosignedCheckpoint(Checkpoint):
    epoch = integer()


class Inclusion(Schema):
    shard = integer()
    position = integer()
    size = integer()
    hash = string()
    proof = list_of(fields.String())


class Consistency(Schema):
    shard = integer()
    old = fields.Integer(strict=True, required=True, data_key="from")
    new = fields.Integer(strict=True, required=True, data_key="to")
    proof = list_of(fields.String())


class ProvenEvent(Schema):
    position = integer()
    raw = string()
    proof = list_of(fields.String())


class EventsProof(Schema):
    shard = integer()
    checkpoint = string()
    events = list_of(nested(ProvenEvent))


class HandProof(EventsProof):
    rotations = list_of(fields.String())
    store = nested(EventsProof, null=True)
    account = nested(EventsProof, null=True)


class Link(Schema):
    replay_url = string()


class LinkRequest(Schema):
    link = text(1024, required=True)


class LinkedHand(Schema):
    hand = nested(answers.Hand)
    proof = nested(HandProof, null=True)


class HistoryProof(Schema):
    receipt = nested(answers.Receipt)
    rotations = list_of(fields.String())
    inclusion = nested(EventsProof, null=True)


class Cut(Schema):
    sizes = list_of(integer())
    checkpoints = list_of(nested(Checkpoint))


class Mismatch(Schema):
    kind = string()
    detail = string()


class Finding(Mismatch):
    shard = integer(null=True)
    position = integer(null=True)
    player = string(null=True)
    seq = integer(null=True)
    hand = integer(null=True)
    amount = integer(null=True)
    at = string(null=True)


class Step(Schema):
    seq = integer()
    position = integer()
    at = time()
    actor = string()
    action = one_of(*ACTIONS)
    row = nested(answers.Row, null=True)
    stack_before = integer()
    stack_after = integer()


class TableLimits(Schema):
    min_stake = integer()
    max_stake = integer()
    min_buy_in = integer()
    max_buy_in = integer()


class Trace(answers.Hand):
    steps = list_of(nested(Step))
    limits = nested(TableLimits, null=True)
    unplayed = list_of(nested(answers.Row))
    mismatch = nested(Mismatch, null=True)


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
