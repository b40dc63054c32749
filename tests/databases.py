"""The databases of tests: an SQLite file, or one on a real PostgreSQL that they start.

PYTEST_DONT_REWRITE: `tests.world` imports this before pytest loads it as a plugin.
"""

import os
from contextlib import closing
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from service.settings import SQLITE_FILE, Settings, database_url
from service.store.database.connection import Database
from service.store.database.migrations import migrate
from service.store.files.durable import create_private
from tests.postgres_server import PGBOUNCER, running_postgres

needs_pgbouncer = pytest.mark.skipif(
    not (PGBOUNCER.exists() or os.getenv("CI")), reason="PgBouncer is not installed."
)


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("on_both_databases"):
        metafunc.parametrize("database_kind", ["sqlite", "postgresql"])


@pytest.fixture(scope="session")
def postgres():
    with running_postgres("shared_buffers=32MB", "autovacuum=off") as server:
        server.migrated = server.new_database()
        _migrate(Settings(data_dir=Path(), redis_url="", database_url=server.url(server.migrated)))
        yield server


@pytest.fixture
def database_kind():
    return "sqlite"


@pytest.fixture
def database(database_kind, request):
    """The --database-url: None for SQLite, unless the test is marked `on_both_databases`."""
    return new_database(request, database_kind)


def new_database(request, kind):
    if kind == "sqlite":
        return None
    server = request.getfixturevalue("postgres")
    name = server.new_database(server.migrated)
    request.addfinalizer(lambda: server.run(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)"))
    return server.url(name)


def opened(folder, url):
    return closing(
        Database(database_url(Settings(data_dir=folder, redis_url="", database_url=url)))
    )


def with_empty_tables(settings):
    """Spare a test the migrations: its SQLite file starts as a copy of one that has had them."""
    if not (settings.database_url or (file := settings.data_dir / SQLITE_FILE).exists()):
        create_private(file)
        file.write_bytes(_migrated_file())
    return settings


@cache
def _migrated_file():
    with TemporaryDirectory() as folder:
        create_private(file := Path(folder, SQLITE_FILE))
        _migrate(Settings(data_dir=Path(folder), redis_url=""))
        return file.read_bytes()


def _migrate(settings):
    with closing(Database(database_url(settings))) as database:
        migrate(database)
