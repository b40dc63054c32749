"""Work that hundreds of tests would repeat to no purpose. Only pytest's own process is spared it.

The servers, workers and commands that tests start run as shipped.
"""

import os
import sys
from hashlib import sha256

import pytest
from werkzeug.routing import Rule

from service.adapters.database import sqlite
from tests.stack import ROOT

# Without bytecode files, every process that a test starts compiles the whole product again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep a file's tests in one worker, so that what they share is set up once."""
    for item in items:
        if not (item.get_closest_marker("xdist_group") or item.get_closest_marker("install")):
            item.add_marker(pytest.mark.xdist_group(item.nodeid.partition("::")[0]))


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


@pytest.fixture(scope="session", autouse=True)
def url_builders_compiled_once():
    """Werkzeug compiles two functions a route for `url_for`: most of the cost of a new app."""
    compile_builder, builders = Rule._compile_builder, {}

    def remembered(rule, append_unknown=True):
        key = (rule.rule, rule.subdomain, rule.host, repr(rule.defaults), append_unknown)
        if key not in builders:
            builders[key] = compile_builder(rule, append_unknown)
        return builders[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Rule, "_compile_builder", remembered)
        yield


@pytest.fixture(scope="session", autouse=True)
def no_waiting_for_the_disk():
    """`fsync` matters only when the power fails. A bad descriptor still raises."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", os.fstat)
        patch.setattr(sqlite, "_PRAGMAS", sqlite._PRAGMAS.replace("= FULL", "= OFF"))
        yield
