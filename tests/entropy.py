"""Each test gets the same keys, salts and so cards at every run, so none fails by chance.

This holds in pytest's own process. Set TEST_SEED to any text to deal other cards.
"""

import os
import secrets
from functools import cache
from random import Random
from unittest.mock import patch

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    with seeded(item.location[0], item.name):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef):
    """A fixture that tests share must not depend on which of them comes first."""
    if fixturedef.scope == "function":
        return (yield)
    with seeded(fixturedef.baseid, fixturedef.argname):
        return (yield)


def seeded(*names):
    """Each length has its own stream, so that drawing one more id changes no later salt."""

    @cache
    def stream(length):
        return Random(f"{os.getenv('TEST_SEED')} {names} {length}")

    def token_bytes(length=None):
        return stream(length).randbytes(secrets.DEFAULT_ENTROPY if length is None else length)

    return patch.object(secrets, "token_bytes", token_bytes)
