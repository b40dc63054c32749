"""Backups of a World's stores, and a World whose past is played once for many tests."""

import shutil
from contextlib import ExitStack, closing
from copy import copy, deepcopy

import pytest
from msgspec.structs import replace
from sqlalchemy import delete, select

from service.bootstrap import open_casino
from service.store.database.connection import Change, Upsert
from service.store.database.schema import metadata
from tests.entropy import seeded
from tests.world import Api

_SAVED = {}  # by the function that made the World, and the kind of its database


@pytest.fixture
def copy_of(connection, database, database_kind, tmp_path, tmp_path_factory, clock):
    """Gives the World that `make` makes. Only the first test that asks for it runs `make`."""
    with ExitStack() as stack:

        def opened(make, **settings):
            if (key := (make, database_kind)) not in _SAVED:
                folder = tmp_path_factory.mktemp("saved") / "data"
                with seeded(make.__name__):
                    _SAVED[key] = SavedWorld(make(connection, folder, clock, database))
            stores = {"data_dir": tmp_path / "data", "database_url": database}
            world = _SAVED[key].open(connection, clock, **stores, **settings)
            return stack.enter_context(closing(world))

        yield opened


def lose_redis(connection):
    connection.topology.ask("FLUSHDB")


def redis_backup(connection):
    """A function that puts all of Redis back as it is now, there or on another connection."""
    keys = connection.topology.ask("KEYS", "*")
    lives, dumps = (connection.run([(read, key) for key in keys]) for read in ("PTTL", "DUMP"))
    restores = [
        ("RESTORE", key, max(life, 0), dump)
        for key, life, dump in zip(keys, lives, dumps, strict=True)
    ]

    def go_back(target=connection):
        lose_redis(target)
        target.run(restores)

    return go_back


def database_backup(database):
    """A function that puts every table back as it is now, there or in another database."""
    tables = metadata.tables.values()
    writes = [Change(delete(table)) for table in tables] + [
        Upsert(table, [row._asdict() for row in database.read(select(table))]) for table in tables
    ]
    return lambda target=database: target.write(writes)


class SavedWorld:
    """Closes a World, and keeps all that it has stored: in Redis, its folder and its database."""

    def __init__(self, world):
        self._world, self._now = world, world.clock.now
        self._fill_redis = redis_backup(world.connection)
        self._fill_database = database_backup(world.casino.database)
        world.close()

    def open(self, connection, clock, **settings):
        """A World on a copy of it all, served by a process that has read no player yet."""
        world = copy(self._world)
        world.connection, world.clock, clock.now = connection, clock, self._now
        world.settings = replace(deepcopy(world.settings), **settings)
        self._fill_redis(connection)
        shutil.copytree(self._world.settings.data_dir, world.settings.data_dir)
        world.casino = open_casino(world.settings, connection, clock)
        if world.settings.database_url:  # an SQLite file has come with the folder
            with world.casino.database.connection(checked=False):
                self._fill_database(world.casino.database)
        world.restart()
        world.casino.house.refresh()
        world.casino.database.check_now()
        world.accounts = {}
        for name, saved in getattr(self._world, "accounts", {}).items():
            world.accounts[name] = account = copy(saved)
            account.world, account.api = world, Api(world.app, saved.token)
        return world
