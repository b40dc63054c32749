"""Values that a script shares with the server are held to the server's."""

from typing import get_type_hints

import pytest

from schemas import statements
from schemas.limits import PLAYER_ID_PATTERN
from service.domain.events.records import _RECORDS
from service.domain.ledger.breaks import LASTING, BreakKind

READ = """async ([module, name]) => {
    const value = (await import(`/assets/js/${module}.js`))[name];
    if (value instanceof Map) return [...value];
    return value instanceof RegExp ? value.source : value;
}"""


@pytest.fixture
def exported(tab, site):
    tab.goto(f"{site}/replay")
    return lambda module, name: tab.evaluate(READ, [module, name])


@pytest.mark.parametrize("name", ["FIELDS", "DATE_ORDERS", "DECIMAL_MARKS"])
def test_the_column_picker_offers_each_choice_and_none(exported, name):
    assert list(exported("ops/column-picker", name)) == ["", *getattr(statements, name)]


@pytest.mark.parametrize("name", ["MEANINGS", "WALLET_MEANINGS"])
def test_the_column_picker_offers_each_meaning_of_a_word(exported, name):
    meanings = getattr(statements, name).items()
    assert exported("ops/column-picker", name) == {field: list(each) for field, each in meanings}


def test_the_dashboard_knows_which_breaks_a_note_only_acknowledges(exported):
    assert set(exported("ops/alerts", "LASTING")) == LASTING


def test_each_break_of_a_statement_leads_to_the_statements(exported):
    kinds = list(BreakKind)
    of_statements = kinds[kinds.index(BreakKind.MISSING_IN_LOG) :]
    assert sorted(exported("ops/alerts", "OF_STATEMENTS")) == sorted(of_statements)


def test_the_finder_takes_the_ids_that_the_server_takes(exported):
    assert exported("replay/finder", "PLAYER_ID") == f"^{PLAYER_ID_PATTERN}$"


def test_the_verifier_knows_each_field_of_a_hand_s_events_and_no_other(exported):
    known = exported("verifier/events", "KNOWN")
    assert {name: set(each["fields"]) for name, each in known} == {
        name: set(get_type_hints(_RECORDS[name])["data"].__struct_fields__) for name, _ in known
    }
