"""Work that hundreds of tests would repeat to no purpose. Only pytest's own process is spared it.

The servers, workers and commands that tests start run as shipped.
"""

import gc
import os
import sqlite3
import sys
from functools import partial
from hashlib import sha256

import pytest
from flask import Flask
from sqlalchemy import Dialect, Pool, create_engine, event
from werkzeug.routing import Map

from service.store.database.engines import pool
from tests.stack import ROOT

# Without bytecode files, every process that a test starts compiles the whole product again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

_LONGEST = (
    "tests/api/test_openapi.py",
    "tests/contract/database",
    "tests/contract/redis",
    "tests/e2e",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep tests that share a file or the demo in one worker, so that each is set up once.

    The longest files go first, so that no core is idle at the end.
    """
    items.sort(key=lambda item: not item.nodeid.startswith(_LONGEST))
    for item in items:
        file = item.nodeid.partition("::")[0]
        if not (item.get_closest_marker("xdist_group") or item.get_closest_marker("install")):
            shares_demo = "stack" in item.fixturenames and not file.startswith("tests/e2e/pages")
            item.add_marker(pytest.mark.xdist_group("demo" if shares_demo else file))


def pytest_runtest_teardown(item):
    """An idle demo takes 3% of a core, so it stops after the last test of its group."""
    if stack := item.funcargs.get("stack"):
        users = [each for each in item.session.items if "stack" in each.fixturenames]
        groups = {mark.args for each in users for mark in each.iter_markers("xdist_group")}
        if item is users[-1] and groups == {("demo",)}:
            stack.stop()


def pytest_sessionstart():
    gc.set_threshold(100_000)


def pytest_collection_finish():
    """Modules and tests live to the end, so the garbage collector need not visit them again."""
    gc.freeze()


@pytest.fixture(scope="session")
def cached_machine_code(request):
    """Keep numba's output between runs, under a hash of all the source that goes into it.

    Numba's own check looks at one file, and would miss a change to a function that it inlines.
    """
    import numba

    from service.domain.odds.par import trials

    sources = [ROOT.glob(f"service/domain/{part}/*.py") for part in ("odds/par", "game")]
    digest = sha256(b"".join(file.read_bytes() for files in sources for file in sorted(files)))
    if cache := getattr(request.config, "cache", None):
        numba.config.CACHE_DIR = str(cache.mkdir(f"numba-{digest.hexdigest()[:16]}"))
        for loop in (trials.lessons, trials.follow_rule, trials.regrets, trials.towers):
            loop.enable_caching()


class SharedUrls(Map):
    """One URL map for all our apps. Compiling its rules is half the cost of a `World`."""

    def __init__(self):
        super().__init__()
        self.added = set()

    def add(self, rulefactory):
        if (key := (rulefactory.rule, rulefactory.endpoint)) not in self.added:
            self.added.add(key)
            super().add(rulefactory)


@pytest.fixture(scope="session", autouse=True)
def urls_compiled_once():
    urls = SharedUrls()

    class SharingFlask(Flask):
        def url_map_class(self, **_):
            return urls

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("service.api.app.Flask", SharingFlask)
        yield


class SharedStatements(dict):
    """SQLAlchemy's `compiled_cache`, for all engines. Each has its own instance of its dialect."""

    def get(self, key):
        return super().get(self._for_any_engine(key))

    def __setitem__(self, key, compiled):
        super().__setitem__(self._for_any_engine(key), compiled)

    def _for_any_engine(self, key):
        return tuple(type(part) if isinstance(part, Dialect) else part for part in key)


@pytest.fixture(scope="session", autouse=True)
def statements_compiled_once():
    shared = partial(create_engine, execution_options={"compiled_cache": SharedStatements()})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool, "create_engine", shared)
        yield


@pytest.fixture(scope="session", autouse=True)
def no_waiting_for_the_disk():
    """`fsync` matters only when the power fails. A bad descriptor still raises."""

    @event.listens_for(Pool, "connect")
    def unsynced(connection, _):
        if isinstance(connection, sqlite3.Connection):
            connection.execute("PRAGMA synchronous = OFF")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", os.fstat)
        yield
