"""Reports as CSV for a spreadsheet: text stays text, and each row's amounts have its decimals.

Every row names its `currency` and `decimals`.
"""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

import msgspec

from service.domain.money import Money

TOTALS_COLUMNS = (
    *("table", "opening", "deposits", "withdrawals", "adjustments", "hands", "stakes", "payouts"),
    *("ggr", "actual_return", "voids", "jackpots", "largest_win", "in_play", "stacks", "purses"),
    "closing",
)
WALLET_COLUMNS = ("wallet_net", "owed_to_wallets")
FREE_COLUMNS = ("free_hands", "free_stakes", "free_payouts")
# Programs read columns by their place, so one that is added to a report goes at the very end.
_LATER = dict.fromkeys(("brand", "free", *FREE_COLUMNS), 1) | {"debts": 2}
GOLD = {
    *WALLET_COLUMNS,
    *("opening", "deposits", "withdrawals", "adjustments", "stakes", "payouts", "ggr", "closing"),
    *("largest_win", "in_play", "stacks", "purses", "stake", "payout", "amount", "purse", "stack"),
    *("balance", "closing_amount", "free_stakes", "free_payouts", "debts"),
}
# Where a formula could start. Some locales split a line at semicolons, whatever its quotes.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[=+\-@])""")
# What a spreadsheet would take for a number or a date, and not give back as it was.
_ALTERED = re.compile(r"0\d+|\d{12,}|\d+[eE][-+]?\d+|\d+(?:[-./:,]\d+)+")


def write_csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> bytes:
    file = io.StringIO()
    _write(file, columns, rows)
    text = file.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the BOM


def save_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> int:
    """Write more rows than memory holds, and count them. The file appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        draft = Path(folder) / path.name
        with draft.open("w", encoding="utf-8", newline="") as file:
            count = _write(file, columns, rows)
        draft.replace(path)
    return count


def _write(file: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> int:
    names = sorted([*columns, "currency"], key=lambda name: _LATER.get(name, 0))
    writer, count = csv.writer(file), 0
    writer.writerow(names)
    for row in rows:
        money = Money(row["currency"], row["decimals"])
        writer.writerow([_cell(name, row.get(name), money) for name in names])
        count += 1
    return count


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
