"""`reconcile` with a statement of 200,000 rows, beside the release.

All but one in a hundred are also written straight into the table of transfers.
"""

import csv
import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import openpyxl

from tests.bench.bench import Bench
from tests.bench.figures import Figure, cpu_seconds, speed_up
from tests.bench.site import empty_stores, options_for

_DIFFERS = 1  # the exit status

Row = tuple[object, ...]


def measure(bench: Bench) -> Iterator[Figure]:
    folder, rows = bench.folder, list(_rows(bench.size(200_000, quick=2000)))
    files = _as_csv(folder / "statement.csv", rows), _as_workbook(folder / "statement.xlsx", rows)
    for file, target in zip(files, (3, 5), strict=True):
        taken = (
            _seconds(folder / (name + file.suffix), file, rows, env)
            for name, env in bench.versions.items()
        )
        yield speed_up(f"reconcile, {file.suffix}", target, *taken)


def _seconds(folder: Path, statement: Path, rows: list[Row], env: dict[str, str]) -> float:
    with empty_stores(folder, "sqlite") as settings:
        options = options_for(settings)
        cpu_seconds("init", "--currency", "EUR", "--decimals", "2", *options, env=env)
        _record_transfers(folder / "database.sqlite", rows)
        return cpu_seconds(
            "reconcile", "--statement", statement, *options, env=env, status=_DIFFERS
        )


def _record_transfers(file: Path, rows: list[Row]) -> None:
    transfers = (
        (player, n, at.isoformat(timespec="milliseconds") + "Z", kind, round(100 * amount), ref)
        for n, (at, ref, player, kind, amount, _) in enumerate(rows[1:])
        if n % 100
    )
    with closing(sqlite3.connect(file)) as database, database:
        database.executemany(
            "INSERT INTO player_transfers (player, number, at, type, amount, reference,"
            " shard, seq, position, actor) VALUES (?, ?, ?, ?, ?, ?, 0, 1, 1, 'staff:operator')",
            transfers,
        )


def _rows(count: int) -> Iterator[Row]:
    chance = random.Random(1)
    start = datetime.fromisoformat("2026-01-01")  # a workbook has no zones
    yield "date", "reference", "player", "type", "amount", "status"
    for number in range(count):
        at, player = start + timedelta(seconds=12 * number), f"p{chance.randrange(10_000)}"
        kind, amount = chance.choice(("deposit", "withdrawal")), chance.randint(500, 50_000) / 100
        yield at, f"TX{number:09}", player, kind, amount, "Completed"


def _as_csv(path: Path, rows: list[Row]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def _as_workbook(path: Path, rows: list[Row]) -> Path:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(path)
    return path
