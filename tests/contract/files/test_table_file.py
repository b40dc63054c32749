import pytest

from service.domain.game.tables import BestReturn, Table
from service.domain.game.tower import Rules
from service.domain.house.guards import InvalidTableLimits
from service.store.files.table_file import (
    read_tables,
    shipped_tables,
)
from service.store.files.toml_file import MAX_FILE_BYTES, InvalidFile

COMMAND = "fortunes-tower odds --rules classic --copies 10 --heroes 4 --par 15"
ENTRY = """\
[[tables]]
id = "rubis"
name = "Rubis doré"
rules = "classic"
copies = 10
min_stake = 15
max_stake = 1500
min_buy_in = 100
max_buy_in = 2000
"""
FIGURES = f'best_return = {{ low = 0.993, high = 0.995, command = "{COMMAND}" }}\n'
FILE = ENTRY + FIGURES
TABLE = Table(
    id="rubis",
    name="Rubis doré",
    rules=Rules.CLASSIC,
    copies=10,
    heroes=4,
    par=15,
    min_stake=15,
    max_stake=1500,
    min_buy_in=100,
    max_buy_in=2000,
    best_return=BestReturn(0.993, 0.995, COMMAND),
)


def refusal(text):
    with pytest.raises(InvalidFile) as caught:
        read_tables(text if isinstance(text, bytes) else text.encode())
    return str(caught.value)


@pytest.mark.parametrize(
    "text", [FILE, "\ufeff" + FILE, FILE.replace("\n", "\r\n"), FILE.rstrip(), f"\n\n{FILE}\n"]
)
def test_a_file_reads_the_same_however_it_was_saved(text):
    assert read_tables(text.encode()) == [TABLE]


def test_a_name_may_hold_joiners_and_no_break_spaces():
    name = "Rubis\xa0! \U0001f9d9\u200d\u2640\ufe0f"
    assert read_tables(FILE.replace("Rubis doré", name).encode())[0].name == name


def test_five_tables_ship():
    assert [(t.id, t.rules, t.copies, t.min_stake, t.max_stake) for t in shipped_tables()] == [
        ("ruby", "classic", 10, 15, 1500),
        ("emerald", "classic", 9, 15, 1500),
        ("diamond", "classic", 8, 15, 1500),
        ("diamond-high", "classic", 8, 100, 2000),
        ("tavern", "tavern", 8, 15, 1500),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [(ENTRY, "has an unknown return"), (FILE.replace("0.995", "1"), "returns 99.30% to 100.00%")],
)
def test_a_table_without_a_house_edge_needs_consent(text, cause):
    assert refusal(text).startswith(f"Table 'rubis' {cause}")
    (table,) = read_tables(f"{text}allow_player_edge = true".encode())
    assert table.player_edge


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("copies = 10", "copies = 8"),
        ("copies = 10", "copies = 10\nheroes = 6"),
        ("copies = 10", "copies = 10\npar = 1"),
        ("copies = 10", "copies = 8\nallow_player_edge = true"),
        ('rules = "classic"', 'rules = "tavern"'),
    ],
)
def test_a_copied_entry_cannot_keep_the_figures_of_another_game(old, new):
    assert "which is not this table's game" in refusal(FILE.replace(old, new))


@pytest.mark.parametrize(("copies", "par"), [(8, 15), (10, 14), (10, 16)])
def test_the_figures_of_a_deck_that_we_know_are_held_to_its_par_sheet(copies, par):
    text = FILE.replace("copies = 10", f"copies = {copies}\npar = {par}")
    text = text.replace("--copies 10", f"--copies {copies}").replace("--par 15", f"--par {par}")
    assert "not 99.30% to 99.50%" in refusal(text)


def test_a_least_stake_that_rounding_would_eat_is_refused():
    with pytest.raises(InvalidTableLimits, match="could take 13% of the min_stake of 'rubis'"):
        read_tables(FILE.replace("min_stake = 15", "min_stake = 5").encode())


def test_figures_may_come_from_another_seed():
    (table,) = read_tables(FILE.replace("--par 15", "--par 15 --seed 7").encode())
    assert not table.player_edge


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("copies = 10", "copies = 4", "'rubis', copies: The deck has 32 cards and needs 36."),
        ("copies = 10", 'copies = "10"', "'rubis', copies: Not a valid integer."),
        ("copies = 10", "copies = 10\nhereos = 2", "'rubis', hereos: Unknown field."),
        ("= 1500", "= 10", "'rubis', max_stake: Must be at least min_stake, 15."),
        ("= 2000", "= 99", "'rubis', max_buy_in: Must be at least min_buy_in, 100."),
        ("Rubis ", r"\n", "'rubis', name: Must be one line, with no control characters."),
        ('"classic"', '"Classic"', "'rubis', rules: Must be one of: classic, tavern."),
        ("0.995", "0.9", "'rubis', best_return.high: Must be at least low, 0.993."),
        ("0.995", "1e19", "'rubis', best_return.high: Must be from 0.00001 to 100000."),
        (FIGURES, "best_return = 0.99", "'rubis', best_return: Invalid input type."),
        (FIGURES, 'show_odds = "no"', "'rubis', show_odds: Must be true or false, without quotes."),
        ('id = "rubis"', "", "number 1, id: Missing data for required field."),
        (FIGURES, FIGURES + FILE, "'rubis', id: 2 entries have this id."),
    ],
)
def test_a_bad_entry_is_refused_by_table_key_and_cause(old, new, cause):
    assert refusal(FILE.replace(old, new)) == f"Table {cause}"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "no list of tables"),
        ("tables = [1]", "no list of tables"),
        (FILE.replace("[[tables]]", "[tables]"), "no list of tables"),
        (FILE.replace("[[tables]]", "[[table]]"), "'table' is outside any table"),
        (FILE.replace("1500", "1,500"), "line 7"),
        (FILE.replace("copies = ", "copies =\xa0"), r"(at line 5, column 9), in 'copies =\xa010'"),
        (FILE + 'name = "', "at end of document"),
        (FILE.replace("0.995", "nan"), "best_return.high: Special numeric values"),
        (FILE.encode("cp1252"), "Line 3 is not UTF-8"),
        (FILE.encode("utf-16"), "Line 1 is not UTF-8"),
        ("tables = " + "[" * 5000, "too deeply"),
        ("tables = " + "9" * 5000, "not valid TOML"),
        ("#" * (MAX_FILE_BYTES + 1), "bytes at most"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unreadable_file_is_refused_with_its_cause(data, cause):
    assert cause in refusal(data)
