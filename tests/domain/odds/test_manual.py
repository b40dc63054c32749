"""The examples and figures of docs/odds.md are those of the product."""

import json
import re
from fractions import Fraction

import pytest

from service.domain.game.tower import Rules, Terms, build
from service.domain.odds.next_row import next_row_odds
from service.store.files.shipped_tables import shipped_tables
from service.store.files.table_file import read_tables
from tests.notation import read_cards
from tests.stack import ROOT

PAGE = (ROOT / "docs/odds.md").read_text(encoding="utf-8")


def example(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


@pytest.mark.parametrize("table", shipped_tables(), ids=lambda table: table.id)
def test_each_shipped_table_is_listed_with_its_bracket(table):
    line = next(line for line in PAGE.splitlines() if f"`{table.id}`" in line)
    assert f"{table.best_return.low:.2%} to {table.best_return.high:.2%}" in line
    assert f"| {table.volatility} | {table.largest_payout(1500) / 1500:.1f} |" in line


def test_the_table_file_is_one_of_the_production_tables():
    (table,) = read_tables(example("toml").encode())
    assert table in read_tables((ROOT / "ops/deploy/tables.toml").read_bytes())


def test_the_odds_are_those_of_the_hand_named():
    terms, shown = Terms(Rules.CLASSIC, 10), json.loads(example("json"))
    odds = next_row_odds(terms, build(terms, 15, read_cards("1/H5")))
    for fate in ("stands", "spends_gate", "falls"):
        chance = Fraction(getattr(odds, fate), odds.deals)
        assert (shown[fate], shown["exact"][fate]) == (round(float(chance), 3), str(chance))
