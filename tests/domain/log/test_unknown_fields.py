"""A field that a later version added may change an event's meaning, so no reader may skip it."""

import json
from typing import get_args

import msgspec
import pytest

from service.domain.events.records import Event, ReaderTooOld, decode, legible
from tests.stack import ROOT

STORED = {
    json.loads(line)["type"]: line
    for shard in sorted((ROOT / "tests/frozen/export").glob("*.jsonl"))
    for line in shard.read_bytes().splitlines()
}
FREE_FORM = {"totals"}  # a map from names to amounts, whose keys are data


def objects_in(value):
    if isinstance(value, dict):
        yield value
        for name in value.keys() - FREE_FORM:
            yield from objects_in(value[name])


def structs_in(kind):
    if isinstance(kind, msgspec.inspect.StructType):
        yield kind
    inner = [field.type for field in getattr(kind, "fields", ())]
    inner += [*getattr(kind, "types", ()), *getattr(kind, "item_types", ())]
    inner += [getattr(kind, name, None) for name in ("item_type", "value_type", "type")]
    for each in filter(None, inner):
        yield from structs_in(each)


@pytest.mark.parametrize("kind", STORED)
def test_an_extra_field_is_refused_in_the_envelope_and_at_every_depth_of_data(kind):
    record = json.loads(STORED[kind])
    for place in list(objects_in(record)):
        assert decode(json.dumps(record).encode()).type == kind
        place["coin"] = "BTC"
        for read in (decode, legible):
            with pytest.raises(ReaderTooOld, match="unknown field `coin`"):
                read(json.dumps(record).encode())
        del place["coin"]


def test_the_stored_events_include_a_nested_object():
    assert len(list(objects_in(json.loads(STORED["TableConfigured"])))) == 3


@pytest.mark.parametrize("event", get_args(Event))
def test_every_event_type_and_all_that_it_holds_forbids_unknown_fields(event):
    structs = list(structs_in(msgspec.inspect.type_info(event)))
    assert structs[0].cls is event
    assert [struct.cls for struct in structs if not struct.forbid_unknown_fields] == []
