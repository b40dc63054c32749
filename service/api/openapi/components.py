"""The JSON Schema of an answer, made from its type, for /openapi.json."""

from datetime import date
from typing import Annotated, Any, Literal, get_args

import msgspec.inspect as types
from apispec import APISpec
from msgspec import Meta

from schemas.table_file import BestReturnSchema
from service.clock import Instant
from service.domain.audit.conduct.concerns import Concern
from service.domain.audit.faults import Fault
from service.domain.audit.reports.trace import Mismatch, Step
from service.domain.game.replay import Replay
from service.domain.game.tables import BestReturn
from service.domain.game.tower import Row
from service.domain.ledger.postings import SettledHand
from service.domain.ledger.rounds import Round
from service.domain.odds.alarms import Alarm
from service.domain.odds.luck_report import DayReading, Reading, TableLuck
from service.log.checkpoints import ExportBounds, SignedCheckpoint
from service.reconciliation.breaks import Closure
from service.statements.matching.entries import LoggedTransfer, StatementLine
from service.statements.matching.matching import StatementMismatch
from service.statements.reading.header import Preview
from service.views.shapes import Card

JsonSchema = dict[str, Any]
_WAY = Literal["deposit", "withdrawal", "debit", "credit", "rollback"]


def _share(description: str) -> object:
    return Annotated[float | None, Meta(description=description)]


# Some answers are the core's own structs. These are the names and the fields that they are
# published with, where those differ. A `kind` is any string, so that a client survives a new one.
_NAMES: dict[type, str] = {
    Closure: "BreakClosure",
    ExportBounds: "Cut",
    Fault: "Finding",
    Preview: "StatementPreview",
    SignedCheckpoint: "Checkpoint",
    StatementMismatch: "Discrepancy",
}
_FIELDS: dict[type, dict[str, object]] = {
    **{struct: {"kind": str} for struct in (Concern, Fault, Mismatch, StatementMismatch)},
    Alarm: {"at": Instant, "day": date | None},
    Closure: {"at": Instant},
    DayReading: {"day": date},
    LoggedTransfer: {"type": _WAY, "player": str | None},
    Reading: {
        "actual_return": _share("Null with no hands."),
        "limit": _share("The upper control limit. Null with no hands or no ceiling."),
    },
    Replay: {"gate": Card},
    Round: {
        "requested_at": Instant,
        "closing": Literal["credit", "rollback"] | None,
        "closed_at": Instant | None,
    },
    Row: {"dealt": list[Card], "cards": list[Card]},
    SettledHand: {"settled_at": Instant},
    StatementLine: {"type": _WAY, "kind": Literal["payment", "refund", "chargeback", "fee"]},
    Step: {
        "at": Instant,
        "action": Literal["commit", "request", "bet", "deal", "cash_out", "void", "settle"],
    },
    TableLuck: {"ceiling": _share("The high end of the table's best return, if that is known.")},
}
_PLAIN: dict[type, JsonSchema] = {
    types.AnyType: {},
    types.BoolType: {"type": "boolean"},
    types.StrType: {"type": "string"},
    types.DateType: {"type": "string", "format": "date"},
    types.DateTimeType: {"type": "string", "format": "date-time"},
    types.UUIDType: {"type": "string", "format": "uuid"},
}


class Components:
    """Describes each struct and TypedDict in `spec`, under its name less any "View".

    msgspec's own schemas describe what it would read, in which a field with a default may be
    missing. These describe what it writes.
    """

    def __init__(self, spec: APISpec) -> None:
        self._components = spec.components
        self._components.schema("BestReturn", schema=BestReturnSchema)  # as a table file has it
        self._added: set[object] = {BestReturn}

    def schema(self, shape: object) -> JsonSchema:
        return self._of(types.type_info(shape))

    def _of(self, kind: types.Type) -> JsonSchema:
        match kind:
            case types.Metadata():
                return self._of(kind.type) | (kind.extra_json_schema or {})
            case types.StrType() if kind == types.type_info(Instant):
                return _PLAIN[types.DateTimeType]
            case types.IntType() | types.FloatType():
                name = "integer" if isinstance(kind, types.IntType) else "number"
                schema = {"type": name, "minimum": kind.ge, "maximum": kind.le}
                return {key: value for key, value in schema.items() if value is not None}
            case types.LiteralType():
                return {"type": "string", "enum": sorted(kind.values)}
            case types.EnumType():
                return {"type": "string", "enum": sorted(each.value for each in kind.cls)}
            case types.CollectionType():
                return {"type": "array", "items": self._of(kind.item_type)}
            case types.DictType():
                return {"type": "object", "additionalProperties": self._of(kind.value_type)}
            case types.UnionType(types=(only, types.NoneType())):
                return _or_null(self._of(only))
            case types.StructType() | types.TypedDictType():
                return self._reference(kind)
            case _:
                return _PLAIN[type(kind)]

    def _reference(self, kind: types.StructType | types.TypedDictType) -> JsonSchema:
        if kind.cls not in self._added:
            self._added.add(kind.cls)
            fields = {field.name: field.type for field in kind.fields}
            for base in getattr(kind.cls, "__mro__", ()):
                fields |= {name: types.type_info(t) for name, t in _FIELDS.get(base, {}).items()}
            properties = {name: self._of(each) for name, each in fields.items()}
            omits = (
                isinstance(kind, types.TypedDictType) or kind.cls.__struct_config__.omit_defaults
            )
            required = sorted(f.name for f in kind.fields if f.required or not omits)
            schema = {"type": "object", "properties": properties, "required": required}
            self._components.schema(_name(kind.cls), schema | {"additionalProperties": False})
        return {"$ref": f"#/components/schemas/{_name(kind.cls)}"}


def _name(shape: type) -> str:
    """A shape's name in the description. A page is named after its item."""
    if items := get_args(shape):
        return f"{_name(items[0])}Page"
    return _NAMES.get(shape) or shape.__name__.removesuffix("View")


def _or_null(schema: JsonSchema) -> JsonSchema:
    if "$ref" in schema:
        return {"anyOf": [schema, {"type": "null"}]}
    choices = {"enum": [*schema["enum"], None]} if "enum" in schema else {}
    return schema | {"type": [schema["type"], "null"]} | choices
