"""Making statements, and reading them as the product does."""

import io

import openpyxl

from service.domain.money import Money
from service.statements.reading.layouts import Layout
from service.statements.reading.reader import read_statement

GOLD, EUR, DINAR = Money("gold", 0), Money("EUR", 2), Money("KWD", 3)


def lines_of(file, money=GOLD, period=None, **hints):
    data = file.encode() if isinstance(file, str) else file
    return read_statement(data, money, Layout(**hints), period=period).lines


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()
