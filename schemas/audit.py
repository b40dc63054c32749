"""What the audit routes may be asked."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, pre_load, validate, validates_schema

from schemas.fields import digest, number
from schemas.paging import LimitQuery, PageQuery

MAX_LINES = 10_000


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
    position = number(1, required=True)
    size = number(1)


class ConsistencyQuery(Schema):
    old = number(0, required=True, data_key="from")
    new = number(0, data_key="to")


class LinesQuery(Schema):
    after = number(0, load_default=0)
    limit = number(1, MAX_LINES, load_default=MAX_LINES)
