"""A request to deal a tower again, from seeds or from given cards."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, pre_load, validate, validates_schema

from schemas.fields import amount, choice, digest, name, text, whole
from schemas.limits import MAX_AMOUNT, MAX_COPIES, MAX_PAR, MIN_DECK, RULE_SETS, USUAL_HEROES

_SEEDS = {"server_seed", "client_seed", "nonce"}
_TERMS = {"rules", "copies", "heroes", "par"}
_WHOLE_ROWS = (3, 6, 10, 15, 21, 28, 36)


class ReplayRequest(Schema):
    table = name()
    rules = choice(*RULE_SETS)
    copies = whole(1, MAX_COPIES)
    heroes = whole(0, MAX_COPIES)
    par = whole(1, MAX_PAR)
    stake = amount()
    server_seed = digest()
    client_seed = text(64)
    nonce = whole(1, MAX_AMOUNT)
    cards = fields.List(whole(0, 7), validate=validate.Length(max=MIN_DECK))

    @pre_load
    def _tidy_pasted_seed(self, data: Any, **_: Any) -> Any:
        if isinstance(data, dict) and isinstance(data.get("server_seed"), str):
            return data | {"server_seed": data["server_seed"].strip().lower()}
        return data

    @validates_schema
    def _names_one_game(self, data: dict[str, Any], **_: Any) -> None:
        if "table" in data:
            if _TERMS & data.keys():
                raise ValidationError("A table has its own rules, copies, heroes and par.", "table")
        elif not {"rules", "copies"} <= data.keys():
            raise ValidationError("Give a table, or rules and copies.")
        elif 7 * data["copies"] + data.get("heroes", USUAL_HEROES) < MIN_DECK:
            raise ValidationError(f"A deck needs at least {MIN_DECK} cards.", "copies")

    @validates_schema
    def _names_one_hand(self, data: dict[str, Any], **_: Any) -> None:
        if (_SEEDS | {"cards"}) & data.keys() not in (_SEEDS, {"cards"}):
            raise ValidationError("Give either server_seed, client_seed and nonce, or cards.")
        if "cards" in data and len(data["cards"]) not in _WHOLE_ROWS:
            raise ValidationError(f"Give the Gate and whole rows: {_WHOLE_ROWS} cards.", "cards")
