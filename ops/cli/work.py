"""`work`: one worker process."""

import click
import structlog

from ops.admin.filling import show_filling
from ops.admin.preflight import preflight
from ops.cli._settings import with_settings, worker_options
from ops.cli._store import located
from service.bootstrap import open_casino
from service.settings import Settings
from service.telemetry import configure_logging
from workers import worker


@click.command()
@with_settings
@worker_options
def work(settings: Settings) -> None:
    """Run a worker: verify hands, sign checkpoints, keep the books. Run as many as you like."""
    configure_logging()
    casino = open_casino(located(settings))
    preflight(casino)
    show_filling(casino.log, casino.runner, structlog.get_logger().info)
    worker.work(casino)
