"""The command line and its HTTP client, in the test's own process."""

import structlog
from click.testing import CliRunner

from ops.cli import main
from tests.world import ok


def run(*args, env=None):
    structlog.reset_defaults()  # as in a new process
    try:
        return CliRunner(env=env).invoke(main, list(map(str, args)), catch_exceptions=False)
    finally:
        structlog.reset_defaults()


class InProcess:
    """The HTTP client's `get` and `post`, on a test's own API."""

    def __init__(self, api):
        self._api = api

    def get(self, path, **query):
        return ok(self._api.get(path, **query))

    def post(self, path, **body):
        return ok(self._api.post(path, **body))
