"""A statement of 200,000 rows, given to `reconcile` and to the API, beside the release.

All but one in a hundred are also written straight into the table of transfers, or of rounds. The
release read no wallet's file, so that is set against a provider's file of as many rows.
"""

import csv
import random
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import UUID

import msgspec
import openpyxl
import psutil
import urllib3
from msgspec.structs import astuple
from sqlalchemy import column, inspect, table

from ops.client.api import is_up
from ops.local.folder import DataFolder
from ops.local.processes import LOOPBACK, OWN_COMMAND, Process, free_port
from service.clock import instant
from service.domain.ledger.rounds import Round, RoundStatus
from service.domain.player.state import TransactionKind
from service.settings import Settings, database_url
from service.store.database.connection import Database
from tests.bench.bench import Bench
from tests.bench.figures import Figure, cpu_seconds, speed_up
from tests.bench.site import DATABASES, empty_stores, options_for

_DIFFERS = 1  # the exit status
_START = datetime(2026, 1, 1, tzinfo=UTC)

Row = tuple[datetime, str, str, str, int]  # time, reference, player, type and cents
Records = list[dict[str, object]]


def measure(bench: Bench) -> Iterator[Figure]:
    folder, count = bench.folder, bench.size(200_000, quick=2000)
    payments, calls = list(_payments(count)), list(_calls(count))
    provider, wallet = (
        _as_csv(folder / "provider.csv", payments),
        _as_csv(folder / "wallet.csv", calls),
    )
    ours, theirs = bench.versions["ours"], bench.versions["released"]
    paid, played = {"player_transfers": _transfers(payments)}, {"wallet_rounds": _rounds(calls)}
    for database in DATABASES:
        with (
            _store(folder / f"released-{database}", database, theirs, **paid) as old,
            _store(folder / database, database, ours, **paid, **played) as new,
        ):
            released = _reconcile(old, theirs, "--statement", provider)
            for option, file in (("--statement", provider), ("--wallet-statement", wallet)):
                taken = _reconcile(new, ours, option, file)
                yield speed_up(f"reconcile {file.name}", 3, taken, released).about(database)
            if database == "sqlite":  # what these two add does not depend on the database
                book = _as_workbook(folder / "provider.xlsx", payments)
                versions = ((new, ours), (old, theirs))
                read = (_reconcile(*each, "--statement", book) for each in versions)
                yield speed_up(f"reconcile {book.name}", 5, *read).about(database)
                uploads = (_upload(*each, provider) for each in versions)
                yield speed_up(f"upload of {provider.name}", 3, *uploads).about(database)


@contextmanager
def _store(
    folder: Path, database: str, env: dict[str, str], **tables: Records
) -> Iterator[Settings]:
    with empty_stores(folder, database) as settings:
        cpu_seconds("init", "--currency", "EUR", "--decimals", "2", *options_for(settings), env=env)
        opened = Database(database_url(settings))
        with closing(opened), opened.transaction(), opened.connection() as connection:
            for name, rows in tables.items():  # each version's tables have their own columns
                columns = [column(each["name"]) for each in inspect(connection).get_columns(name)]
                connection.execute(table(name, *columns).insert(), rows)
        yield settings


def _reconcile(store: Settings, env: dict[str, str], option: str, file: Path) -> float:
    return cpu_seconds("reconcile", option, file, *options_for(store), env=env, status=_DIFFERS)


def _upload(store: Settings, env: dict[str, str], file: Path) -> float:
    """The processor time that a running server takes to answer."""
    folder, port = DataFolder(store.data_dir), free_port()
    argv = [*OWN_COMMAND, "serve", "--port", str(port), *options_for(store)]
    server, url = Process(argv, folder.logs / "api.log", env), f"http://{LOOPBACK}:{port}"
    try:
        server.wait_until(lambda: is_up(url), 120)
        key, before = {"Authorization": f"Bearer {folder.credentials()['ops']}"}, _spent(server)
        path = f"{url}/v1/reports/statements"
        answer = urllib3.request("POST", path, body=file.read_bytes(), headers=key, timeout=600)
        assert answer.json()["matched"] * 100 == answer.json()["rows"] * 99, answer.data[:500]
        return _spent(server) - before
    finally:
        server.stop(30)


def _spent(server: Process) -> float:
    parent = psutil.Process(server.pid)
    return sum(sum(each.cpu_times()[:2]) for each in (parent, *parent.children(recursive=True)))


def _payments(count: int) -> Iterator[Row]:
    chance = random.Random(1)
    for number in range(count):
        at, player = _START + timedelta(seconds=12 * number), f"p{chance.randrange(10_000)}"
        kind = chance.choice(("deposit", "withdrawal"))
        yield at, f"TX{number:09}", player, kind, chance.randint(500, 50_000)


def _calls(count: int) -> Iterator[Row]:
    """A debit and its credit, by turns."""
    chance = random.Random(1)
    for at, _, player, _, cents in _payments(count // 2):
        at += at - _START
        for kind, amount in (("debit", 150), ("credit", cents)):
            yield at, str(UUID(int=chance.getrandbits(128))), player, kind, amount


def _transfers(payments: list[Row]) -> Records:
    alike = {"shard": 0, "seq": 1, "position": 1, "actor": "staff:operator", "provider": None}
    alike |= {"currency": "EUR", "decimals": 2}
    return [
        {"player": player, "number": number, "at": instant(at), "reference": reference}
        | {"type": kind, "amount": cents, **alike}
        for number, (at, reference, player, kind, cents) in enumerate(payments)
        if number % 100
    ]


def _rounds(calls: list[Row]) -> Records:
    alike, rows = {"shard": 0, "brand": "main", "currency": "EUR", "decimals": 2}, []
    for number, (debit, credit) in enumerate(zip(calls[::2], calls[1::2], strict=True)):
        at, (_, id_, player, _, stake) = instant(debit[0]), debit
        closing = (TransactionKind.CREDIT, credit[1], credit[4], at)
        closed = Round(
            id_, at, player, None, "ruby", 1, stake, RoundStatus.CLOSED, None, None, *closing
        )
        row = {"position": number, "at": at, "changed_at": at, "debit": id_, "closing": credit[1]}
        if number % 100:
            rows.append(row | alike | {"round": msgspec.json.encode(astuple(closed))})
    return rows


def _cells(rows: list[Row]) -> Iterator[tuple[object, ...]]:
    yield "date", "reference", "player", "type", "amount", "status"
    for at, *rest, cents in rows:
        yield at.replace(tzinfo=None), *rest, cents / 100, "Completed"  # a workbook has no zones


def _as_csv(path: Path, rows: list[Row]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(_cells(rows))
    return path


def _as_workbook(path: Path, rows: list[Row]) -> Path:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in _cells(rows):
        sheet.append(row)
    book.save(path)
    return path
