from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.domain.ledger.period import Period
from service.statements.reading.cells import UnreadableStatement
from tests.contract.statements.files import DINAR, EUR, GOLD, lines_of, workbook

HEADER = "date,reference,player,type,amount\n"
CLEAN = HEADER + "2026-12-03,café-1,ada,deposit,1500\n2026-12-24,w-2,bob,withdrawal,250\n"
EXPECTED = [
    (date(2026, 12, 3), "café-1", "ada", "deposit", 1500),
    (date(2026, 12, 24), "w-2", "bob", "withdrawal", 250),
]


def read(*args, **hints):
    lines = lines_of(*args, **hints)
    return [(line.date, line.reference, line.player, line.type, line.amount) for line in lines]


def amounts(*cells, money=GOLD, **hints):
    rows = "".join(f"2026-12-03;r;{cell}\n" for cell in cells)
    lines = read("date;reference;amount\n" + rows, money, **hints)
    return [amount if kind == "deposit" else -amount for *_, kind, amount in lines]


def days(*cells, **hints):
    rows = "".join(f"{cell};r;1\n" for cell in cells)
    return [str(line[0]) for line in read("date;reference;amount\n" + rows, **hints)]


SHEET = [
    ["December"],
    [],
    ["Date", "Reference", "Player", "Type", "Amount"],
    [date(2026, 12, 3), "café-1", "ada", "deposit", 1500],
    [datetime.fromisoformat("2026-12-24T23:59"), "w-2", "bob", "withdrawal", -250.0],
    ["Total", None, None, None, "=SUM(E4:E5)"],
]
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "all quoted": "\n".join('"' + line.replace(",", '";"') + '"' for line in CLEAN.split()),
    "title": "sep=,\nAcme Pay; statement, December\nAmount,1250\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "totals row": CLEAN + "Total,,,,1250\n",
    "totals under the reference": CLEAN + ",Grand total:,,,1250\n",
    "daily subtotal": CLEAN.replace("1500\n", "1500\n2026-12-03,,,Subtotal,1500\n"),
    "totals with no label": CLEAN + ",,,,1250\n",
    "totals in another language": CLEAN + "Totaal,,,,1250\n",
    "totals with a count": CLEAN + "2 transactions,,,,1250\n",
    "totals with a date": CLEAN + "2026-12-24,TOTAL,,,1250\n",
    "footer in several cells": CLEAN + "Generated,2026-12-25,by Acme\nPage 1 of 1,,,,Acme Pay\n",
    "ruled lines": CLEAN.replace("\n", "\n----,---,---,---,=====\n"),
    "two files joined": ("\ufeff" + CLEAN).replace("1500\n", "1500\n\ufeff" + HEADER),
    "marks of direction": CLEAN.replace("2026", "\u200e2026").replace("250", "\u200e250"),
    "quotation in the title": '"Acme" Pay, December\n' + CLEAN,
    "space after a quotation mark": CLEAN.replace("ada", '"ada" '),
    "quotation in a note": CLEAN.replace("amount", "amount,note").replace("1500", '1500,"VIP" 5'),
    "a second date": CLEAN.replace("amount", "amount,Date (local)"),
    "amount kept as text": CLEAN.replace("1500", '="1500"').replace("250", "'-250"),
    "footer": CLEAN + "\nGenerated on 25 December 2026\n",
    "header on every page": CLEAN.replace("1500\n", "1500\n" + HEADER),
    "letter case": CLEAN.replace(HEADER, HEADER.upper()).replace("deposit", "Deposit"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "other order and extra columns": (
        "Amount (gold),Fee,Type,Note,Player ID,Ref,Date\n"
        '1500,3,deposit,"two\nlines",ada,café-1,2026-12-03\n'
        "250,0,withdrawal,total,bob,w-2,2026-12-24\n"
    ),
    "a balance after the amount": (
        CLEAN.replace("amount", "amount,balance")
        .replace("1500", "1500,900")
        .replace("250", "250,650")
    ),
    "signed with no type": (
        "date,reference,player,amount\n2026-12-03,café-1,ada,+1500\n2026-12-24,w-2,bob,-250\n"
    ),
    "signed with a type": CLEAN.replace("250", "-250"),
    "reference kept as text": CLEAN.replace("w-2", '="w-2"'),
    "xlsx": workbook(Cover=[["Acme Pay"]], Transfers=SHEET),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(form):
    assert read(SAVED[form]) == EXPECTED


def test_rows_are_numbered_as_an_editor_shows_them():
    lines = lines_of(SAVED["other order and extra columns"])
    assert [line.row for line in lines] == [2, 4]


def test_other_column_names_can_be_mapped():
    file = CLEAN.replace(HEADER, "Tag,Beleg-Nr.,Kunde,Art,Wert\n")
    names = {"date": "tag", "reference": "Beleg-Nr.", "player": "Kunde", "type": "Art"}
    assert read(file, columns=names | {"amount": "Wert"}) == EXPECTED
    with pytest.raises(UnreadableStatement, match="No column for the amount among 'Tag'"):
        read(file, columns=names)
    with pytest.raises(UnreadableStatement, match="no column 'Who', for the player"):
        read(CLEAN, columns={"player": "Who"})


def test_a_whole_name_picks_one_of_two_like_columns():
    file = CLEAN.replace("amount", "Amount (gold),Amount (USD)").replace("1500", "1500,3")
    assert read(file, columns={"amount": "Amount (gold)"}) == EXPECTED
    with pytest.raises(UnreadableStatement, match="two columns could be the amount"):
        read(file)


def test_a_column_that_holds_something_else_can_be_left_out():
    file = "date,reference,customer,type,amount\n2026-12-24,w-2,Bob Smith,card,-250\n"
    lines = read(file, columns={"player": "none", "type": "none"})
    assert lines == [(date(2026, 12, 24), "w-2", None, "withdrawal", 250)]


def test_a_reference_that_looks_like_a_label_is_still_a_transfer():
    assert [line[1] for line in read(CLEAN.replace("w-2", "total"))] == ["café-1", "total"]


def test_a_workbook_s_numbers_are_exact():
    rows = [["date", "reference", "amount"], [46381, 12345, 0.1 + 0.2]]
    assert read(workbook(A=rows), EUR) == [(date(2026, 12, 25), "12345", None, "deposit", 30)]


@pytest.mark.parametrize(
    ("money", "cells", "expected"),
    [
        (GOLD, ["1,500", "1 500", "1500.00", "1\u00a0500", "1'500", "1.5E+03"], [1500] * 6),
        (GOLD, ["1.500", "1.000", "15"], [1500, 1000, 15]),
        (GOLD, ["15.000", "1500.000"], [15, 1500]),
        (GOLD, ["-5", "\u22125", "(5)", "5-", "-$5", "$-5", "-5 gold"], [-5] * 7),
        (EUR, ["1,500", "15", "0.07", "1,500.5"], [150000, 1500, 7, 150050]),
        (EUR, ["1.500", "1.500,50 €", "EUR 0,5"], [150000, 150050, 50]),
        (EUR, ["25.50 DR", "25,50 S", "1 CR", "1 EUR D", "40,-"], [-2550, -2550, 100, -100, 4000]),
        (EUR, ["€.50", "- 1,50", "1,50+", "15 euros"], [50, -150, 150, 1500]),
        (EUR, ["1,50,000.00"], [15000000]),
        (DINAR, ["1.500", "0.250"], [1500, 250]),
    ],
)
def test_amounts_follow_the_store_s_decimals(money, cells, expected):
    assert amounts(*cells, money=money) == expected


@pytest.mark.parametrize(
    ("money", "cells", "message"),
    [
        (EUR, ["15", "1.500"], "Row 3: the amount '1.500' may be 1.5 or 1500"),
        (DINAR, ["1,500"], "Row 2: the amount '1,500' may be 1.5 or 1500"),
        (GOLD, ["15.5"], "Row 2: the amount '15.5' is finer"),
        (EUR, ["10.00", "1.005"], "Row 3: the amount '1.005' is finer"),
        (GOLD, ["1e30"], "over the limit"),
        *(
            (GOLD, [cell], "not a number")
            for cell in ("Inf", "1,5,0", "--5", "(5", "1.5k", "5 lots")
        ),
    ],
)
def test_a_doubtful_amount_is_refused_by_row(money, cells, message):
    with pytest.raises(UnreadableStatement, match=message):
        amounts(*cells, money=money)


def test_the_decimal_mark_settles_a_doubt():
    assert amounts("1.500", money=DINAR, decimal_mark="point") == [1500]
    assert amounts("1.500", money=DINAR, decimal_mark="comma") == [1500000]


@pytest.mark.parametrize(
    "cell",
    [
        *("2026/12/25", "20261225", "25.12.2026", "25/12/2026", "12/25/2026", "12/25/26"),
        *("25 Dec 2026", "25-Dec-26", "Friday, December 25th, 2026", "46381", "46381.75"),
        *("2026-12-25 23:59:59", "2026-12-25T00:00:00.123Z", "12/25/2026 11:30 PM"),
        *("2026-12-26T00:30:00+01:00", "12/24/2026 7:30 PM -0500", "25.12.2026 10:00 CET"),
        *("1798200000", "1798200000000", "20261225101500", "20261226T003000+0100"),
        *("Fri Dec 25 10:15:00 UTC 2026", "2026-12-24 23:15:00 -0100 CVT", "20261225 10:15"),
        *("Dec 24, 2026, 7:30 p.m. -0500", "2026-12-26T00:30+01:00[Europe/Paris]"),
        *("2026-12-25 10:15 (UTC)", "2026-12-25 10:15 America/New_York"),
        *("25. Dezember 2026", "25 déc. 2026", "25 de diciembre de 2026"),
        *("20261225 2330", "20261225 233000", "20261225T23", "20261224 23-05", "202612252330"),
        *("2026-W52-5", "2026W525", "2026-W52-4T23:30-05:00", "2026-12-24 24:00 -0500"),
        *("2026-12-24 23:30 -530", "Fri, 25-12-26", "1798200000000000"),
        "25\u00a0Dec\u00a026\u00a09:10\u202fPM",
    ],
)
def test_a_date_is_its_utc_day_however_it_is_spelled(cell):
    assert days(cell) == ["2026-12-25"]


def test_a_german_spreadsheet_s_march_is_read():
    assert days("24. Mrz 2026", "24. März 2026") == ["2026-03-24"] * 2


@pytest.mark.parametrize(
    "cell",
    [
        "2026-W52",
        "2026-W54-1",
        "251220262330",
        "04032026101500",
        "2026-12-25T25:00Z",
        "2026-12-25T10:61+01:00",
        "Wed. 04/03/2026",
    ],
)
def test_a_date_that_names_no_single_day_is_refused(cell):
    with pytest.raises(UnreadableStatement, match="Row 2: the date"):
        days(cell)


def test_day_and_month_are_told_apart_by_the_column_the_period_or_the_sender():
    assert days("03/04/2026", "13/04/2026") == ["2026-04-03", "2026-04-13"]
    assert days("03/04/2026", "03/14/2026") == ["2026-03-04", "2026-03-14"]
    april = Period(date(2026, 4, 1), date(2026, 4, 30))
    assert days("03/04/2026", "04/04/2026", period=april) == ["2026-04-03", "2026-04-04"]
    assert days("03/04/2026", date_order="mdy") == ["2026-03-04"]
    assert days("03.04.2026", "04/04/2026") == ["2026-04-03", "2026-04-04"]


REFUSED = {
    "Row 2: the date '03/04/2026' may be 4 March 2026 or 3 April 2026": (
        HEADER + "03/04/2026,r,ada,deposit,1\n"
    ),
    "Row 3: the date '2026-02-30' is not a date": CLEAN.replace("12-24", "02-30"),
    "Row 2 has more cells than the header": CLEAN.replace("1500", "1,500"),
    "Row 2: '1,500' may be one amount or two cells": CLEAN.replace("\n", ",\n").replace(
        "1500,", "1,500"
    ),
    "Row 2: '1,500' may be one amount or two": (
        "date,reference,amount,note\n2026-12-03,a,1,500\n2026-12-03,b,250,\n"
    ),
    "Row 3: '1,250.00' may be one amount or two": (
        "date,reference,amount,fee\n2026-12-03,a,40\n2026-12-03,b,1,250.00\n"
    ),
    "Row 2: '25,50' may be one amount or two": "date,reference,debit,credit\n2026-12-03,a,25,50\n"
    "2026-12-03,b,7\n",
    "Row 2: the amount is missing.": "date;reference;debit;credit\n2026-12-03;a;;n/a\n",
    "Row 2: there is both a debit and": "date;reference;debit;credit\n2026-12-03;a;25;50\n",
    "Row 3: the amount is missing": CLEAN.removesuffix(",250\n"),
    "Row 3: the reference is missing": CLEAN.replace("w-2", ""),
    "Row 3: the date is missing": CLEAN.replace("2026-12-24,w-2", ",net-7"),
    "Row 3: the date 'page 2' is not a date": CLEAN.replace("1500\n", "1500\npage 2\n"),
    "Row 4: the date '2026-12-25;r;cy;deposit;5'": CLEAN + "2026-12-25;r;cy;deposit;5\n",
    "Row 3: the type 'card' is not a known one": CLEAN.replace("withdrawal", "card"),
    "Row 2: the type 'deposit' has a negative amount": CLEAN.replace("1500", "-1500"),
    "Row 3: the reference '1.23457E.17' was rounded": CLEAN.replace("w-2", "1.23457E+17"),
    "Row 2: a quotation mark is unclosed": CLEAN.replace("café", '"café'),
    "Row 3: a quotation mark is unclosed": CLEAN.replace("250", '"25'),
    "Row 2: a quotation mark is unclosed or out of place": (
        CLEAN.replace("amount", "amount,note").replace("0\n", '0,"big\n')
    ),
    "Row 4: the reference is missing": "date,reference,amount\n"
    + "Dec 3 2026,r,1\n" * 2
    + "Dec 3 2026,,1",
    "Row 2: the amount is missing": "date,reference,amount\nDec 3 2026,r,\n",
    "Row 2: the reference is missing": (
        HEADER.replace("amount", "amount,method") + "2026-12-03,,ada,deposit,5,Net banking\n"
    ),
    "Row 1: two columns could be the amount": CLEAN.replace("player", "Amount"),
    "The sheets 'A' and 'B' both list transfers": workbook(A=SHEET, B=SHEET),
    "not a readable workbook": SAVED["xlsx"][:2000],
    "UTF-16 with no byte-order mark": CLEAN.encode("utf-16-le"),
    "is a PDF": b"%PDF-1.7",
    "MT940": ":20:STMT\n:25:NL00BANK0123456789\n:28C:1\n:60F:C261224EUR0,00\n",
    "OFX": "OFXHEADER:100\nDATA:OFXSGML\n<OFX>",
    "QIF": "!Type:Bank\nD12/24/2026\nT120.50\n^\n",
    "BAI2": "01,BANK,TOWER,261224,0900,1,,,2/\n02,TOWER,BANK,1,261224,,EUR,/\n",
    "XML or a web page": "<html><table></table></html>",
    "The file is empty": b"",
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_file_with_no_single_reading_is_refused_with_its_cause(message):
    with pytest.raises(UnreadableStatement, match=message):
        read(REFUSED[message])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.integers(0, len(CLEAN)), st.text('0123456789,.;:-+/"\n eET\u0663²', max_size=12))
def test_a_damaged_file_is_read_or_refused_and_never_crashes(place, damage):
    try:
        lines = read(CLEAN[:place] + damage + CLEAN[place:])
    except UnreadableStatement:
        return
    assert len(lines) >= 2
