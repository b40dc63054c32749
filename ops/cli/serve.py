"""`serve`: the API, under Granian."""

import os
from contextlib import closing, suppress
from functools import partial
from tempfile import TemporaryDirectory

import click
from flask import Flask
from msgspec.structs import asdict, replace

from ops.admin.preflight import preflight, warn_of_player_edges
from ops.cli._settings import api_options, shared_option, unsafe_option, with_settings
from ops.cli._store import located
from ops.local.processes import LOOPBACK, check_free
from ops.server.web_server import run_web_server
from service.api.app import create_app
from service.api.monitoring.request_metrics import FOLDER_VARIABLE
from service.bootstrap import open_casino
from service.refusals import Unavailable
from service.settings import Settings
from service.telemetry import configure_logging


@click.command()
@with_settings
@click.option("--host", default=LOOPBACK, help="The address to listen on.")
@api_options
@shared_option("idle-seconds")
@shared_option("wallet-url")
@unsafe_option
def serve(settings: Settings, host: str, port: int, processes: int) -> None:
    """Serve the API and the pages."""
    configure_logging()
    settings = located(settings)
    check_free(port, host)
    with closing(open_casino(settings)) as casino:
        preflight(casino)
        # The API's processes start from these, even if Redis's copy is gone by then.
        settings = replace(settings, **asdict(casino.shared.current()))
        warn_of_player_edges(casino.house.current())
    click.echo(f"Serving on http://{host}:{port}")
    with TemporaryDirectory(prefix="fortunes-tower-metrics-") as counts:
        os.environ[FOLDER_VARIABLE] = counts
        run_web_server(partial(_application, settings), host, port, processes)


def _application(settings: Settings) -> Flask:
    configure_logging()
    casino = open_casino(settings)
    with suppress(Unavailable):
        casino.house.current()  # so that auditors can still sign in if the log is damaged later
    return create_app(casino)
