"""`up`: Redis, the API and the workers together."""

import os
import signal
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from ops.admin.charter import refuse_other_charter, refuse_unapplied_brands, refuse_unapplied_tables
from ops.admin.filling import show_filling
from ops.admin.preflight import check_safe, join_store, warn_of_player_edges
from ops.admin.shared_settings import demo_with_wallet
from ops.admin.stores import create_store
from ops.cli import ENVIRONMENT_PREFIX
from ops.cli._options import was_given
from ops.cli._settings import api_options, with_settings, worker_options
from ops.cli._store import charter_options
from ops.client.api import is_up
from ops.local.folder import DataFolder
from ops.local.processes import LOOPBACK, OWN_COMMAND, Process, check_free
from ops.local.redis_server import LocalRedis, named_redis, recorded_server
from ops.local.supervisor import Supervisor
from ops.terminal.brand_text import brands_text
from service.bootstrap import open_casino
from service.casino import Casino
from service.domain.house.guards import StoreExists
from service.domain.house.state import House
from service.recovery.new_store import Charter
from service.settings import Settings
from service.store.shared_settings import values_of
from service.telemetry import configure_logging

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@click.command()
@with_settings
@charter_options
@api_options
@click.option("--workers", type=click.IntRange(0, 64), default=1, help="Worker processes.")
@worker_options
def up(
    settings: Settings,
    port: int,
    processes: int,
    workers: int,
    tables: Path | None,
    brands: Path | None,
    **charter: Any,
) -> None:
    """Run Redis, the API and the workers on loopback, until Ctrl-C.

    The first start creates the store, as `init` does. Options that `settings` lists are recorded
    in the store, and a later start may change all but the wallets and --replicas.
    """
    if charter["demo"] and (settings.wallet_url or settings.brand_wallet_urls):
        raise demo_with_wallet()
    configure_logging()
    for number in _STOP_SIGNALS:
        signal.signal(number, _interrupt)
    folder, url = DataFolder(settings.data_dir), f"http://{LOOPBACK}:{port}"
    with suppress(KeyboardInterrupt), folder.locked(wait=2) as lock, closing(Supervisor()) as parts:
        check_free(port)
        settings = replace(settings, redis_url=_redis_url(settings, folder, lock, parts))
        with closing(open_casino(settings)) as casino:
            asked = {name: value for name, value in charter.items() if was_given(name)}
            house = _prepare_store(casino, asked, tables, brands)
            start, logs = partial(Process, environment=_environment(settings)), folder.logs
            serve = [*OWN_COMMAND, "serve", "--host", LOOPBACK, "--processes", str(processes)]
            api = parts.add("The API", partial(start, serve, logs / "api.log"))
            for worker in range(1, workers + 1):
                log = logs / f"worker-{worker}.log"
                parts.add(f"Worker {worker}", partial(start, [*OWN_COMMAND, "work"], log))
            api.wait_until(lambda: is_up(url), 120)
            _announce(url, folder, house)
            show_filling(casino.log, casino.runner, click.echo)
            parts.watch(until=_was_interrupted)
    click.echo("Stopped.")


def _interrupt(*_: object) -> None:
    """Begin an orderly stop, and ignore further signals, which would cut it short."""
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _was_interrupted() -> bool:
    """Whether a stop signal came. Python drops a KeyboardInterrupt raised in a finalizer."""
    return signal.getsignal(signal.SIGINT) is signal.SIG_IGN


def _redis_url(settings: Settings, folder: DataFolder, lock: int, parts: Supervisor) -> str:
    if settings.redis_url:
        return settings.redis_url
    if folder.credentials_file.exists() and not recorded_server(folder):
        return named_redis(folder)
    server = LocalRedis(folder, lock)
    parts.add("Redis", server.start)
    return server.url


def _prepare_store(
    casino: Casino, asked: dict[str, Any], tables: Path | None, brands: Path | None
) -> House:
    check_safe(casino, changes_safe_ones=True)
    with suppress(StoreExists):
        create_store(casino, Charter(**asked), tables, brands)
    timeline = casino.house.refresh()
    house = timeline.latest
    refuse_other_charter(timeline, asked)
    if tables:
        refuse_unapplied_tables(timeline, tables)
    if brands:
        refuse_unapplied_brands(timeline, brands)
        click.echo(brands_text(house, house.brands))
    join_store(casino, changes_safe_ones=True)
    warn_of_player_edges(house)
    return house


def _environment(settings: Settings) -> dict[str, str]:
    """The options for the child processes, as variables, so that `ps` shows no password.

    The shared ones they get from the store, so that a part can restart after one has changed.
    """
    context, environment = click.get_current_context(), dict(os.environ)
    given = context.params | {"redis_url": settings.redis_url}
    for option in context.command.params:
        if (value := given[str(option.name)]) is not None:
            text = " ".join(value) if isinstance(value, tuple) else str(value)
            environment[str(option.envvar)] = text
    shared = {ENVIRONMENT_PREFIX + name.upper() for name in values_of(settings)}
    return {name: value for name, value in environment.items() if name not in shared}


def _announce(url: str, folder: DataFolder, house: House) -> None:
    sign_in = f"#key={key}" if house.demo and (key := folder.credential("ops")) else ""
    click.echo(
        f"""
Fortune's Tower is up{" as a demo, with play gold" if house.demo else ""}.

  Table        {url}/
  Replay       {url}/replay
  Ops          {url}/ops{sign_in}
  API docs     {url}/docs
  Staff keys   {folder.credentials_file}
  Logs         {folder.logs}

Ctrl-C stops it."""
    )
