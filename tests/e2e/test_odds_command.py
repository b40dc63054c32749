import json
import shlex
import sys

import pytest
from click.testing import CliRunner

from ops.cli import main
from service.store.files.shipped_tables import shipped_tables
from service.store.files.table_file import read_tables
from tests.stack import ROOT

pytestmark = [pytest.mark.xdist_group("numba"), pytest.mark.usefixtures("cached_machine_code")]

QUICK = "odds --rules classic --copies 10 --effort 1"
ENTRY = """
[[tables]]
id = "new"
name = "New"
rules = "classic"
copies = 10
par = 16
min_stake = 16
max_stake = 160
min_buy_in = 100
max_buy_in = 2000
"""


def run(line):
    return CliRunner().invoke(main, shlex.split(line))


@pytest.fixture(scope="module")
def sheet():
    return json.loads(run(f"{QUICK} --seed 5 --json").stdout)


def test_a_small_sample_brackets_the_shipped_figures(sheet):
    found, shipped = sheet["best_return"], shipped_tables()[0].best_return
    assert shipped.low - 0.01 < found["low"] < shipped.low
    assert shipped.high < found["high"] < shipped.high + 0.01
    assert all(each["mean_return"] < found["low"] for each in sheet["strategies"])
    assert sheet["smallest_par"] == (15 if found["high"] < 1 else 16)


def test_the_sheet_agrees_with_what_can_be_worked_out_on_paper(sheet):
    row_2 = 2 * 280 / 74 + 2 * 28 * 10 * 9 / (74 * 73)
    first = sheet["strategies"][0]
    assert first["mean_return"] == pytest.approx(row_2 / 15, abs=first["margin"])
    assert sheet["rows"][0] == {"row": 2, "best_play": 1, "always_dealing": 1}
    payouts = sheet["payouts"]
    chances = [payouts["nothing"], *(band["chance"] for band in payouts["bands"])]
    assert sum(chances) == pytest.approx(1, abs=1e-5)
    assert payouts["standard_deviation"] == pytest.approx(shipped_tables()[0].volatility, abs=0.1)
    assert sheet["largest_payout"]["stakes"] == 1632 / 15
    assert 0 < sheet["jackpot_rate"]["best_play"] < sheet["jackpot_rate"]["always_dealing"]


def test_a_sheets_own_command_repeats_it_on_any_number_of_cores(sheet, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 5)
    command = sheet["best_return"]["command"].removeprefix("fortunes-tower")
    assert json.loads(run(f"{command} --json").stdout) == sheet


def test_the_printed_lines_open_a_table(sheet):
    printed = run(f"{QUICK} --par 16").stdout
    (table,) = read_tables((ENTRY + printed[printed.index("best_return.low") :]).encode())
    assert table.best_return.low < 0.994 * 15 / 16 < table.best_return.high
    assert f"{table.best_return.low:.2%} to {table.best_return.high:.2%}" in printed
    assert f"{table.best_return.volatility:.2f} stakes" in printed


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--copies 4", "32 cards"), ("--copies 101", "1 to 100"), ("--copies 8 --par 0", "par")],
)
def test_an_impossible_game_is_refused(options, cause):
    result = run(f"odds --rules tavern {options}")
    assert (result.exit_code, cause in result.stderr) == (2, True)


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    result = run(QUICK)
    assert (result.exit_code, "[odds]" in result.stderr) == (2, True)


def test_only_the_play_money_tables_that_need_consent_give_it():
    consents = {t.id: t.player_edge for t in shipped_tables() if t.allow_player_edge}
    assert consents == {"emerald": True, "diamond": True, "diamond-high": True}


@pytest.mark.parametrize("file", ["tables.toml", "tables-eur.toml"])
def test_every_production_table_keeps_an_edge_and_never_rounds(file):
    tables = read_tables((ROOT / "ops/deploy" / file).read_bytes())
    shipped = {table.id: table.terms for table in shipped_tables()}
    assert [table.id for table in tables if table.allow_player_edge] == []
    assert [table.id for table in tables if table.min_stake % table.par] == []
    assert [t.id for t in tables if shipped.get(t.id, t.terms) != t.terms] == []
