"""Reports as CSV for a spreadsheet: amounts in the store's decimals, and text that stays text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from service.domain.money import Money

TOTALS_COLUMNS = (
    *("table", "opening", "deposits", "withdrawals", "adjustments", "hands", "stakes", "payouts"),
    *("ggr", "actual_return", "voids", "jackpots", "largest_win", "in_play", "stacks", "purses"),
    "closing",
)
GOLD = {
    *("opening", "deposits", "withdrawals", "adjustments", "stakes", "payouts", "ggr", "closing"),
    *("largest_win", "in_play", "stacks", "purses", "stake", "payout", "amount", "purse", "stack"),
}
# Where a formula could start. Some locales split a line at semicolons, whatever its quotes.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[=+\-@])""")
# What a spreadsheet would take for a number or a date, and not give back as it was.
_ALTERED = re.compile(r"0\d+|\d{12,}|\d+[eE][-+]?\d+|\d+(?:[-./:,]\d+)+")


def write_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]], money: Money) -> bytes:
    """The currency is the last column, so that the others stay where programs expect them."""
    file, currency = io.StringIO(), _cell("currency", money.currency, money)
    writer = csv.writer(file)
    writer.writerow([*columns, "currency"])
    for row in rows:
        writer.writerow([*(_cell(name, row.get(name), money) for name in columns), currency])
    text = file.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the mark


def _cell(column: str, value: object, money: Money) -> object:
    match value:
        case int() if column in GOLD:
            return money.format(value)
        case str():
            return f"'{value}" if _ALTERED.fullmatch(value) else _FORMULA.sub(r"\1'", value)
        case msgspec.Struct():
            return _cell(column, msgspec.json.encode(value).decode(), money)
        case _:
            return value
