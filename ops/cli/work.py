"""`work`: one worker process."""

import click
import structlog

from ops.admin.filling import show_filling
from ops.admin.preflight import preflight
from ops.cli._audit import clock_allowance_option
from ops.cli._settings import (
    idle_option,
    keep_option,
    queue_option,
    unsafe_option,
    wallet_option,
    with_settings,
    witness_options,
)
from ops.cli._store import located
from service.bootstrap import open_casino
from service.settings import Settings
from service.telemetry import configure_logging
from workers import worker


@click.command()
@with_settings
@keep_option
@queue_option
@witness_options
@unsafe_option
@idle_option
@clock_allowance_option
@wallet_option
def work(settings: Settings) -> None:
    """Run a worker: verify hands, sign checkpoints, keep the books. Run as many as you like."""
    configure_logging()
    casino = open_casino(located(settings))
    preflight(casino)
    show_filling(casino.log, casino.runner, structlog.get_logger().info)
    worker.work(casino)
