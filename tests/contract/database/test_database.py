"""What the adapters rely on, on both databases."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event, text

from service.domain.ledger.breaks import Break, BreakKind
from service.domain.ledger.days import with_added
from service.domain.ledger.period import INTERVALS, Period
from service.domain.ledger.postings import Book, Quarter
from service.domain.ledger.totals import Totals
from service.domain.markets import Market, Selection
from service.projections.ledger import books, totals
from service.projections.ledger.periods import summaries
from service.reconciliation import break_table
from service.refusals import InvalidValue
from service.settings import Settings
from service.store.database import cursors, migrations
from service.store.database.connection import Database, DatabaseUnavailable
from service.store.database.identity import WrongDatabase
from service.store.database.schema import metadata
from service.store.files.durable import create_private
from tests.databases import opened, with_empty_tables
from tests.stack import ROOT

EUROS = Market("main", "EUR", 2)

on_both = pytest.mark.on_both_databases


@pytest.fixture
def tables(database, tmp_path):
    with_empty_tables(Settings(data_dir=tmp_path, redis_url="", database_url=database))
    with opened(tmp_path, database) as migrated:
        yield migrated


@pytest.fixture
def blank(database, tmp_path, request):
    """The URL of a database with no tables."""
    if database is None:
        return create_private(tmp_path / "database.sqlite")
    server = request.getfixturevalue("postgres")
    return server.url(server.new_database())


@on_both
def test_the_migrations_make_the_tables_that_the_code_defines(tables):
    with tables.connection() as connection:
        context = MigrationContext.configure(connection, opts={"compare_type": False})
        assert compare_metadata(context, metadata) == []


def test_every_table_is_defined_in_any_process_that_opens_a_store():
    code = "import service.bootstrap; from service.store.database.schema import metadata as m"
    printed = subprocess.check_output([sys.executable, "-c", f"{code}; print(*m.tables)"], cwd=ROOT)
    assert set(printed.decode().split()) == set(metadata.tables)


@on_both
def test_a_migration_that_is_cut_short_leaves_nothing(blank, tmp_path, monkeypatch):
    from alembic import command

    def upgrade_and_die(*ask, upgrade=command.upgrade):
        upgrade(*ask)
        raise KeyboardInterrupt

    monkeypatch.setattr(command, "upgrade", upgrade_and_die)
    with opened(tmp_path, blank) as database:
        with pytest.raises(KeyboardInterrupt):
            migrations.migrate(database)
        assert migrations.revision_of(database) is None


@on_both
def test_the_migrations_keep_breaks_and_the_view_of_daily_totals_with_its_grants(blank, tmp_path):
    kinds = (BreakKind.WALLET_ANSWERED_LATE, BreakKind.WALLET_OVERDUE)
    late, overdue = (Break(kind, 15, "").found("2026-03-04") for kind in kinds)
    with opened(tmp_path, blank) as database:
        migrations.migrate(database, "0010")
        database.write([break_table.saved("wallet", [late, overdue])])
        with database.connection() as connection:
            if blank_is_postgresql := connection.dialect.name == "postgresql":
                connection.execute(text("GRANT SELECT ON daily_totals TO PUBLIC"))
        migrations.migrate(database)
        kept = [break_table.lasting(database, source) for source in ("verifier", "wallet")]
        assert kept == [[late], [overdue]]
        days = with_added({}, [("2026-03-04", {"ruby": Totals(stakes=15)})])
        database.write([cursors.placed("archive", {0: 0}), totals.saved_days(0, {EUROS: days})])
        assert database.read(text("SELECT table_id, ggr FROM daily_totals")) == [("ruby", 15)]
        if blank_is_postgresql:
            granted = "SELECT has_table_privilege('public', 'daily_totals', 'SELECT')"
            assert database.read(text(granted)) == [(True,)]


@on_both
def test_a_database_of_a_later_version_is_refused(tables):
    with tables.connection() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(WrongDatabase, match="revision 9999"):
        migrations.migrate(tables)


@on_both
def test_sums_are_exact_past_64_bits(tables):
    amounts = [2**63 - 1, 2**63 - 1, 10**30 + 1, -3]
    day = Period.of(date(2026, 3, 4))
    for shard, amount in enumerate(amounts):
        moved = {"": Totals(deposits=amount, largest_win=amount)}
        added = {Quarter(EUROS, "2026-03-04", day.start): moved}
        days = {EUROS: with_added({}, [("2026-03-04", moved)])}
        tables.write([totals.saved_quarters(shard, added), totals.saved_days(shard, days)])
    sums = {"": Totals(deposits=sum(amounts), largest_win=10**30 + 1)}
    assert summaries(tables, Selection(), day)[EUROS].within == sums
    for kind in INTERVALS.values():
        assert totals.by_span(tables, Selection(), day, kind) == {
            EUROS: {next(iter(day.spans(kind))): sums}
        }


@on_both
@pytest.mark.parametrize("history", ["player:a\0b", "player:" + "é" * 5000, "'; DROP TABLE books"])
def test_any_text_of_a_forged_event_can_be_stored(tables, history):
    tables.write(books.saved_books(0, EUROS, {history: Book(seq=3)}, []))
    assert books.load_books(tables, 0, [history]) == {history: Book(seq=3)}


@on_both
def test_the_last_row_for_a_key_is_the_one_stored(tables):
    tables.write([cursors.saved(cursors.Cursor(0, "a", n, "", False) for n in (1, 3, 2))])
    assert cursors.positions(tables, "a") == [2]


@on_both
def test_pages_give_each_row_of_a_shard_once_and_in_order(tables):
    names = [f"player:{number:04}" for number in range(1100)]
    for shard in range(3):
        tables.write(books.saved_books(shard, EUROS, dict.fromkeys(names, Book(seq=shard)), []))
    found = [each for page in books.all_books(tables, 1) for each in page.items()]
    assert found == [(name, Book(seq=1)) for name in names]


@on_both
def test_a_snapshot_does_not_see_what_is_committed_meanwhile(tables):
    def seq():
        return books.load_books(tables, 0, ["a"])["a"].seq

    with tables.snapshot(), ThreadPoolExecutor() as other:
        before = seq()
        other.submit(tables.write, books.saved_books(0, EUROS, {"a": Book(seq=1)}, [])).result()
        assert (before, seq()) == (0, 0)
    assert seq() == 1


def test_no_sqlite_write_begins_while_another_connection_may_be_checkpointing(tables):
    """A checkpoint runs inside COMMIT, after SQLite has given up its own write lock."""
    book = books.saved_books(0, EUROS, {"a": Book(seq=1)}, [])
    other = Database(tables.file, busy_seconds=0.05)
    with closing(other), tables.connection() as connection:

        @event.listens_for(connection, "after_cursor_execute", named=True)
        def write_as_commit_ends(statement, **_):
            if statement == "COMMIT":
                with pytest.raises(DatabaseUnavailable, match="locked"):
                    other.write(book)
                refused.append(statement)

        refused = []
        tables.write(book)
        other.write(book)
    assert refused == ["COMMIT"]


def test_sqlite_flushes_the_drive_itself_on_macos(tables):
    assert tables.read(text("PRAGMA fullfsync")) == [(1,)]


def test_a_missing_sqlite_file_is_not_made_afresh(tmp_path):
    with opened(tmp_path, None) as database, pytest.raises(DatabaseUnavailable):
        database.read(text("SELECT 1"))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "url",
    [
        "mysql://u:secret@h/d",
        "postgresql://u:secret@h:port/d",
        "sqlite:///secret.db",
        "secret",
        "postgresql://u:top@secret@h/d",
        "postgresql://u:top@secret/word@h/d",
        "postgresql://u:secret/word@h/d",
        "postgresql://u:%secret@h/d",
        "postgresql://u:secret@h/d?port=x",
    ],
)
def test_a_url_in_no_known_form_is_refused_without_being_repeated(url):
    with pytest.raises(InvalidValue, match="postgresql://USER") as refused:
        opened(Path(), url)
    assert "secret" not in str(refused.value)
