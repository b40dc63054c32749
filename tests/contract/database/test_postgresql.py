"""PostgreSQL as people run it: behind a pooler, with standbys, and hanging."""

from contextlib import ExitStack, closing
from pathlib import Path
from threading import Timer

import psycopg
import pytest
from sqlalchemy import text

from ops.local.processes import LOOPBACK, free_port
from service.store.database.connection import Change, Database, DatabaseUnavailable
from tests.databases import needs_pgbouncer, opened
from tests.postgres_server import running_pgbouncer, running_postgres

ONE = text("SELECT 1")
INSERT = text("INSERT INTO notes VALUES (:note)")
COUNT = text("SELECT count(*) FROM notes")


@pytest.fixture
def name(postgres):
    """A database with one table."""
    postgres.run("CREATE TABLE notes (note text)", name := postgres.new_database())
    return name


@pytest.fixture(params=["direct", pytest.param("pooled", marks=needs_pgbouncer)])
def watched(postgres, name, request):
    with ExitStack() as stack:
        pooled = request.param == "pooled"
        url = stack.enter_context(running_pgbouncer(postgres, name)) if pooled else None
        yield stack.enter_context(closing(Database(url or postgres.url(name), patience=0)))


@needs_pgbouncer
def test_clients_that_share_a_poolers_session_each_get_their_own_answers(postgres, name):
    with (
        running_pgbouncer(postgres, name, sessions=1) as url,
        opened(Path(), url) as first,
        opened(Path(), url) as second,
    ):
        for _ in range(10):
            assert (first.read(ONE), second.read(text("SELECT 2"))) == ([(1,)], [(2,)])
        for client in (first, second):
            client.write([Change(INSERT, [{"note": "a"}] * 10)])
        assert first.read(COUNT) == [(20,)]


def test_a_slow_server_is_waited_for_and_a_frozen_one_is_not(postgres, watched):
    watched.read(text("SELECT pg_sleep(0.3)"))
    with postgres.frozen(), pytest.raises(DatabaseUnavailable, match="stopped answering"):
        watched.read(ONE)
    assert watched.read(ONE) == [(1,)]


def test_without_the_standby_one_commit_waits_unseen_and_no_other_is_sent(postgres, watched):
    waiting = text("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
    with postgres.without_its_standby():
        for _ in range(3):
            with pytest.raises(DatabaseUnavailable, match="synchronous standby"):
                watched.write([Change(INSERT, [{"note": "a"}])])
        assert (watched.read(waiting), watched.read(COUNT)) == ([(1,)], [(0,)])
    postgres.process.wait_until(lambda: watched.read(COUNT) == [(1,)], 30)
    watched.check_takes_writes()


def test_a_large_write_waits_behind_a_lock(postgres, name, watched):
    with psycopg.connect(postgres.url(name)) as holder:
        holder.execute("LOCK notes")
        (release := Timer(0.5, holder.commit)).start()
        watched.write([Change(INSERT, [{"note": "a" * 100_000}] * 200)])
        release.join()
    assert watched.read(COUNT) == [(200,)]


def test_tcp_outlasts_the_longest_wait_for_a_lock(postgres):
    """The server reads no more of a write meanwhile, which TCP takes for a peer that is gone."""
    setting = text("SELECT CAST(setting AS int) FROM pg_settings WHERE name = 'lock_timeout'")
    with opened(Path(), postgres.url()) as database, database.transaction():
        ((for_a_lock,),) = database.read(setting)
        with database.connection() as connection:
            options = connection.connection.driver_connection.info.get_parameters()
    assert int(options["tcp_user_timeout"]) > for_a_lock > 0


def test_of_several_hosts_the_primary_is_used_and_a_standby_takes_no_write():
    with running_postgres() as postgres, running_postgres(primary=postgres) as standby:
        ports = (free_port(), standby.port, postgres.port)
        hosts = ",".join(f"{LOOPBACK}:{port}" for port in ports)
        with opened(Path(), f"postgres://tower:{postgres.password}@{hosts}/postgres") as database:
            assert database.read(text("SELECT inet_server_port()")) == [(postgres.port,)]
        refused = pytest.raises(DatabaseUnavailable, match="read-only")
        with opened(Path(), standby.url()) as database, refused:
            database.check_takes_writes()


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_cannot_hold_every_text_is_refused(postgres, encoding):
    name = f"in_{encoding.lower()}"
    postgres.run(f"CREATE DATABASE {name} ENCODING {encoding} TEMPLATE template0")
    refused = pytest.raises(DatabaseUnavailable, match=f"its encoding is {encoding}")
    with opened(Path(), postgres.url(name)) as database, refused:
        database.read(ONE)


def test_text_is_sent_as_utf8_whatever_the_environment_says(postgres, monkeypatch):
    monkeypatch.setenv("PGCLIENTENCODING", "LATIN1")
    with opened(Path(), postgres.url()) as database:
        assert database.read(text("SELECT CAST(:sign AS text)"), sign="€") == [("€",)]
