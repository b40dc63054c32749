"""Work that hundreds of tests would repeat to no purpose. Only pytest's own process is spared it.

The servers, workers and commands that tests start run as shipped.
"""

import os
import sys

import pytest
from werkzeug.routing import Rule

# Without bytecode files, every process that a test starts compiles the whole product again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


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
        yield
