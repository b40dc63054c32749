import csv
import io

import pytest

from service.store.files.sheets import write_csv

EUROS = {"currency": "EUR", "decimals": 2}


def cells(**row):
    file = write_csv(list(row), [row | EUROS])
    return list(csv.reader(io.StringIO(file.decode("utf-8-sig"))))[1][:-1]


def test_the_last_column_names_the_currency():
    file = write_csv(["hands", "ggr"], [{"hands": 3, "ggr": 1250} | EUROS])
    assert file == b"hands,ggr,currency\r\n3,12.50,EUR\r\n"


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-A1", "@SUM(A1)", " =1", "007", "1E5", "3-4", "1234567890123456"]
)
def test_text_that_a_spreadsheet_would_run_or_alter_is_marked_as_text(text):
    assert cells(reference=text) == [f"'{text}"]


def test_a_formula_cannot_hide_behind_a_semicolon():
    assert cells(reason="late;=1+1") == ["late;'=1+1"]


def test_amounts_stay_numbers_and_plain_text_stays_as_it_is():
    assert cells(ggr=-150, hands=3, player="ada-1", reason='héros, "7"', table=None) == [
        "-1.50",
        "3",
        "ada-1",
        'héros, "7"',
        "",
    ]
