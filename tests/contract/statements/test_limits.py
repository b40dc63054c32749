"""A small file must not take much memory, whatever it unpacks to."""

import io
import tracemalloc
import zipfile
from datetime import date

import openpyxl
import pytest
from openpyxl.utils.datetime import MAC_EPOCH

from service.statements.reading.body import read_table
from service.statements.reading.cells import StatementTooLarge, UnreadableStatement
from service.statements.reading.doubts import Doubts
from service.statements.reading.grid import grids
from service.statements.reading.header import find_header
from service.statements.reading.layouts import Layout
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


BOMBS = {
    "a far column": lambda: in_sheet('<row r="200000"><c r="GZ200000"><v>1</v></c></row>'),
    "one endless text": lambda: in_sheet(f'<row><c t="str"><v>{"x" * 70 * 2**20}</v></c></row>'),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_workbook_that_unpacks_to_too_much_is_refused_in_little_memory(bomb):
    file = BOMBS[bomb]()
    tracemalloc.start()
    try:
        with pytest.raises(StatementTooLarge, match="400 MB of memory"):
            lines_of(file)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(file) < 2**17
    assert peak < 16 * 2**20


def test_a_file_over_the_limit_of_bytes_or_lines_is_refused():
    with pytest.raises(StatementTooLarge, match="32 MB"):
        lines_of(CSV + " " * 2**25)
    with pytest.raises(StatementTooLarge, match="250,000 rows"):
        lines_of(CSV + "\n" * 2**20)


def test_the_limit_on_rows_counts_transfers_alone():
    def read(most_rows):
        header = find_header(grids(CSV.encode()), Layout(), [])
        return read_table(header, Doubts(header, files.GOLD), most_rows).rows

    assert read(3) == [3, 4, 5]
    with pytest.raises(StatementTooLarge, match="2 rows"):
        read(2)


@pytest.mark.parametrize("row", ["," * 2**18, '"\n",' * 2**16], ids=["one line", "many lines"])
def test_an_endless_row_of_text_is_refused(row):
    with pytest.raises(UnreadableStatement, match=r"Row 7: .* is over 131,072 characters"):
        lines_of(CSV + row)


def test_a_workbook_s_inline_texts_and_saved_results_are_read():
    row = (
        '<row><c t="d"><v>2026-12-25T09:00:00</v></c>'
        '<c t="inlineStr"><is><r><t>T</t></r><r><t>X</t></r><rPh><t>no</t></rPh></is></c>'
        "<c><f>3+4</f><v>7</v></c></row>"
    )
    line = lines_of(in_sheet(row))[1]
    assert (line.row, line.date, line.reference, line.amount) == (3, date(2026, 12, 25), "TX", 7)


def test_a_workbook_that_counts_days_from_1904_has_the_same_dates():
    book = openpyxl.load_workbook(io.BytesIO(PLAIN))
    book.epoch = MAC_EPOCH
    book.save(file := io.BytesIO())
    assert lines_of(file.getvalue()) == lines_of(PLAIN)


def test_a_sheet_that_starts_further_down_keeps_its_row_numbers_and_three_decimals():
    rows = [
        [],
        [],
        [None, "date", "reference", "amount"],
        [None, date(2026, 12, 24), "a\nb", 1.125],
    ]
    [line] = lines_of(files.workbook(A=rows), files.DINAR)
    assert (line.row, line.reference, line.amount) == (4, "a b", 1125)
