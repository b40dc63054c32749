"""One `[[tables]]` entry of a table file."""

import unicodedata
from typing import Any

from marshmallow import Schema, ValidationError, fields, validate, validates_schema

from schemas.fields import amount, choice, name, text, whole
from schemas.limits import MAX_COPIES, MAX_PAR, MIN_DECK, RULE_SETS, USUAL_HEROES

# Far outside this range the control limit cannot be computed.
_POSSIBLE_RETURN = validate.Range(0.00001, 100_000, error="Must be from 0.00001 to 100000.")
_ORDERED = [("min_stake", "max_stake"), ("min_buy_in", "max_buy_in"), ("min_stake", "max_buy_in")]


def switch(default: bool) -> fields.Boolean:
    return fields.Boolean(
        truthy={True},
        falsy={False},
        load_default=default,
        error_messages={"invalid": "Must be true or false, without quotes."},
    )


def shown_name() -> fields.String:
    return fields.String(required=True, validate=[validate.Length(1, 64), _one_line])


def _one_line(shown: str) -> None:
    """Refuse control characters. Unlike `text`, allow the joiners that many languages need."""
    if {unicodedata.category(letter) for letter in shown} & {"Cc", "Zl", "Zp"}:
        raise ValidationError("Must be one line, with no control characters.")


class BestReturnSchema(Schema):
    """A bracket around the return to a best player, as fractions of the stake."""

    low = fields.Float(required=True, validate=validate.Range(0))
    high = fields.Float(required=True, validate=_POSSIBLE_RETURN)
    command = text(200, required=True, metadata={"description": "Reproduces the figures."})
    volatility = fields.Float(validate=_POSSIBLE_RETURN)

    @validates_schema
    def check_order(self, bracket: dict[str, Any], **_: Any) -> None:
        if bracket["high"] < bracket["low"]:
            raise ValidationError(f"Must be at least low, {bracket['low']}.", "high")


class TermsSchema(Schema):
    rules = choice(*RULE_SETS, required=True)
    copies = whole(1, MAX_COPIES, required=True)
    heroes = whole(0, MAX_COPIES, load_default=USUAL_HEROES)
    par = whole(1, MAX_PAR, load_default=15)

    @validates_schema
    def check_deck(self, entry: dict[str, Any], **_: Any) -> None:
        cards = 7 * entry["copies"] + entry["heroes"]
        if cards < MIN_DECK:
            raise ValidationError(f"The deck has {cards} cards and needs {MIN_DECK}.", "copies")


class TableEntrySchema(TermsSchema):
    id = name(required=True)
    name = shown_name()
    min_stake = amount(required=True)
    max_stake = amount(required=True)
    min_buy_in = amount(required=True)
    max_buy_in = amount(required=True)
    best_return = fields.Nested(BestReturnSchema)
    allow_player_edge = switch(default=False)
    show_odds = switch(default=True)

    @validates_schema
    def check_limits(self, entry: dict[str, Any], **_: Any) -> None:
        for lower, upper in _ORDERED:
            if entry[upper] < entry[lower]:
                raise ValidationError(f"Must be at least {lower}, {entry[lower]}.", upper)
