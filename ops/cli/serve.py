"""`serve`: the API, under Granian."""

from contextlib import closing
from functools import partial

import click
from flask import Flask

from ops.local.processes import LOOPBACK, check_free
from ops.options import api_options, idle_option, located, with_settings
from ops.preflight import preflight, warn_of_player_edges
from ops.web_server import run_web_server
from service.api.app import create_app
from service.casino import open_casino
from service.settings import Settings
from service.telemetry import configure_logging


@click.command()
@with_settings
@click.option("--host", default=LOOPBACK, help="The address to listen on.")
@api_options
@idle_option
def serve(settings: Settings, host: str, port: int, processes: int) -> None:
    """Serve the API and the pages."""
    settings = located(settings)
    check_free(port, host)
    casino = open_casino(settings)
    with closing(casino.log.connection):
        preflight(casino)
        warn_of_player_edges(casino)
    configure_logging()
    click.echo(f"Serving on http://{host}:{port}")
    run_web_server(partial(_application, settings), host, port, processes)


def _application(settings: Settings) -> Flask:
    configure_logging()
    return create_app(open_casino(settings))
