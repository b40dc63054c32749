"""What a store is created with, and what a later start may ask of it."""

from contextlib import closing
from pathlib import Path

import pytest

from ops.admin.charter import refuse_other_charter, refuse_unapplied_tables
from ops.admin.stores import create_store
from ops.errors import CouldNotRun
from service.bootstrap import open_casino
from service.domain.currencies import money_of
from service.domain.markets import Selection
from service.domain.money import Money
from service.recovery.new_store import Charter
from service.refusals import InvalidValue
from service.settings import Settings
from tests.databases import with_empty_tables
from tests.e2e.cli.command import run
from tests.e2e.pages.serving import served
from tests.world import ok

DEFAULTS = Path(__file__).parents[3] / "ops/deploy/tables.toml"


@pytest.fixture
def casino(connection, tmp_path, clock):
    settings = with_empty_tables(Settings(data_dir=tmp_path, redis_url="", house_seconds=0))
    with closing(open_casino(settings, connection, clock)) as opened:
        create_store(opened, Charter(shards=1, currency="EUR"), None)
        yield opened


def test_by_default_a_store_for_money_has_an_edge_at_every_table(casino):
    house = casino.house.current()
    assert house.money == Money("EUR", 2)
    assert [(each.id, each.par, each.player_edge) for each in house.tables.values()] == [
        ("ruby", 15, False),
        ("emerald-16", 16, False),
        ("diamond-16", 16, False),
        ("diamond-high-16", 16, False),
        ("tavern", 15, False),
    ]


def test_decimals_are_iso_4217_s_unless_they_are_given():
    asked = [("gold", None), ("JPY", None), ("IQD", None), ("EUR", 0), ("BTC", 8)]
    assert [money_of(*each).decimals for each in asked] == [0, 0, 3, 0, 8]


def test_a_currency_may_be_typed_in_any_case(casino):
    house = casino.house.refresh()
    refuse_other_charter(house, {"currency": "eur"})
    assert money_of("eur") == Money("EUR", 2)
    assert Selection(currency="eur").typed_for(house.latest) == Selection(currency="EUR")


@pytest.mark.parametrize("code", ["EURO", "XAU", ""])
def test_any_other_code_needs_its_decimals(code):
    with pytest.raises(InvalidValue, match="--decimals"):
        money_of(code)


@pytest.mark.parametrize(
    ("name", "other"), [("currency", "GBP"), ("decimals", 0), ("shards", 16), ("demo", True)]
)
def test_a_later_start_cannot_ask_for_another_store(casino, name, other):
    refuse_other_charter(casino.house.refresh(), {"currency": "EUR", "decimals": 2, "shards": 1})
    with pytest.raises(CouldNotRun, match=f"Leave out --{name},"):
        refuse_other_charter(casino.house.refresh(), {name: other})


def test_a_later_start_does_not_ignore_another_table_file(casino):
    refuse_unapplied_tables(casino.house.refresh(), DEFAULTS)
    with pytest.raises(CouldNotRun, match="tables apply"):
        refuse_unapplied_tables(casino.house.refresh(), DEFAULTS.with_name("tables-eur.toml"))


def test_bots_put_money_into_a_store_that_is_no_demo_only_when_told_to(world):
    before = world.whole_log()
    with served(world.app) as url:
        bots = ["bots", "--url", url, "--key", world.credentials["operator"], "--hands", 1]
        assert (run(*bots).exit_code, world.whole_log()) == (2, before)
        assert run(*bots, "--players", 1, "--allow-made-up-money").exit_code == 0
    world.run_workers()
    assert len(ok(world.auditor.get("/v1/players"))["items"]) == 1
