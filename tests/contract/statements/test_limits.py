"""A small file must not take much memory, whatever it unpacks to."""

import io
import tracemalloc
import zipfile
from datetime import date

import openpyxl
import pytest
from openpyxl.utils.datetime import MAC_EPOCH

from service.adapters.statements import cells, package, workbook
from service.adapters.statements.cells import StatementTooLarge, UnreadableStatement
from tests.contract.statements import files
from tests.contract.statements.files import lines_of

SHEET = "xl/worksheets/sheet1.xml"
ROWS = [["date", "reference", "amount"], [date(2026, 12, 24), "r", 5]]
PLAIN = files.workbook(A=ROWS)
CSV = "Acme\ndate,reference,amount\n" + "2026-12-24,r,5\n" * 3 + "Total,,15\n"


def altered(part, old, new, original=PLAIN):
    with (
        zipfile.ZipFile(io.BytesIO(original)) as source,
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as target,
    ):
        assert old.encode() in source.read(part)
        for name in source.namelist():
            text = source.read(name).decode()
            target.writestr(name, text.replace(old, new, 1) if name == part else text)
    return file.getvalue()


def in_sheet(xml):
    return altered(SHEET, "</sheetData>", f"{xml}</sheetData>")


def with_shared_texts():
    """Excel keeps each text once, in a table, where openpyxl writes it into its cell."""
    sheet = in_sheet('<row><c><v>46381</v></c><c t="s"><v>1</v></c><c><v>7</v></c></row>')
    link = '<Relationship Id="t" Type="x/sharedStrings" Target="texts.xml"/></Relationships>'
    file = io.BytesIO(altered("xl/_rels/workbook.xml.rels", "</Relationships>", link, sheet))
    with zipfile.ZipFile(file, "a") as archive:
        texts = "<si><t>unused</t></si><si><r><t> T</t></r><r><t>X</t></r><rPh><t>no</t></rPh></si>"
        archive.writestr("xl/texts.xml", f"<sst>{texts}</sst>")
    return file.getvalue()


BOMBS = {
    "16,384 cells in a row": lambda: in_sheet(f"<row>{'<c/>' * 1_500_000}</row>"),
    "5,000,000 cells": lambda: in_sheet(f"<row>{'<c/>' * 1000}</row>" * 5001),
    "250,000 rows": lambda: in_sheet("<row><c><v>1</v></c></row>" * 300_000),
    "not a readable": lambda: in_sheet("<a>" * 10**6),
    "not a readable .xlsx": lambda: in_sheet(f"<row><c><v>{'1' * 10**7}</v></c></row>"),
    "not a readable .xlsx workbook": lambda: altered(
        SHEET, "<worksheet", '<!DOCTYPE a [<!ENTITY b "c">]><worksheet'
    ),
}


@pytest.mark.parametrize("message", BOMBS)
def test_a_workbook_that_unpacks_to_too_much_is_refused_in_little_memory(message):
    file = BOMBS[message]()
    tracemalloc.start()
    try:
        with pytest.raises((StatementTooLarge, UnreadableStatement), match=message):
            lines_of(file)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(file) < 2**17
    assert peak < 16 * 2**20


@pytest.mark.parametrize(
    ("module", "limit", "value", "file", "message"),
    [
        (cells, "MAX_BYTES", 20, CSV, "0 MB"),
        (cells, "MAX_ROWS", 2, CSV, "2 rows"),
        (cells, "MAX_LINES", 5, CSV, "250,000 rows"),
        (cells, "MAX_BYTES", 10**4, files.workbook(A=ROWS + [[1, "r" * 400, 1]] * 30), "of text"),
        (package, "MAX_UNPACKED_BYTES", 1000, PLAIN, "when unpacked"),
        (package, "MAX_ELEMENTS", 10, PLAIN, "cells"),
        (workbook, "MAX_TEXTS", 1, with_shared_texts(), "1 different texts"),
        (workbook, "MAX_SHEETS", 0, PLAIN, "0 sheets"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isupper() else "",
)
def test_a_file_over_a_limit_is_refused(monkeypatch, module, limit, value, file, message):
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(StatementTooLarge, match=message):
        lines_of(file)


def test_the_limit_on_rows_counts_transfers_alone(monkeypatch):
    monkeypatch.setattr(cells, "MAX_ROWS", 3)
    assert len(lines_of(CSV)) == 3


@pytest.mark.parametrize("row", ["," * 2**18, '"\n",' * 2**16], ids=["one line", "many lines"])
def test_an_endless_row_of_text_is_refused(row):
    with pytest.raises(UnreadableStatement, match="Row 7 is over 131,072 characters"):
        lines_of(CSV + row)


def test_a_workbook_s_shared_and_inline_texts_and_saved_results_are_read():
    row = (
        '<row><c t="d"><v>2026-12-25T09:00:00</v></c>'
        '<c t="inlineStr"><is><r><t>T</t></r><r><t>X</t></r><rPh><t>no</t></rPh></is></c>'
        "<c><f>3+4</f><v>7</v></c></row>"
    )
    line = lines_of(in_sheet(row))[1]
    assert (line.row, line.date, line.reference, line.amount) == (3, date(2026, 12, 25), "TX", 7)
    assert lines_of(with_shared_texts())[1] == line


def test_a_workbook_that_counts_days_from_1904_has_the_same_dates():
    book = openpyxl.load_workbook(io.BytesIO(PLAIN))
    book.epoch = MAC_EPOCH
    book.save(file := io.BytesIO())
    assert lines_of(file.getvalue()) == lines_of(PLAIN)
