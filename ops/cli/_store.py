"""What the commands on a store share: their options, and finding and opening it."""

import functools
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import click
from msgspec.structs import replace

from ops.admin.shared_settings import refuse_other_values
from ops.cli._options import FILE, CommandFunction, Decorator, currency_options, options
from ops.cli._settings import with_settings
from ops.errors import CouldNotRun
from ops.local.folder import DataFolder
from ops.local.redis_server import borrowed_redis
from schemas.requests import ReasonRequest
from service.bootstrap import open_casino
from service.casino import Casino
from service.domain.events.house import MAX_SHARDS
from service.settings import Settings
from service.validation import validated

charter_options = options(
    click.option("--demo", is_flag=True, help="Create the store with guests and play gold."),
    click.option("--shards", type=click.IntRange(1, MAX_SHARDS), default=16),
    currency_options,
    click.option(
        "--tables", type=FILE, help="A table file for the new store, in place of the default five."
    ),
    click.option("--brands", type=FILE, help="A brand file for the new store."),
)


def reason_option(default: str) -> Decorator:
    def checked(_context: click.Context, _option: click.Parameter, reason: str) -> object:
        return validated(ReasonRequest(), {"reason": reason})["reason"]

    return click.option(
        "--reason",
        default=default,
        callback=checked,
        help="Why, for the audit trail. It stays in the log for ever.",
    )


def with_casino(command: CommandFunction) -> CommandFunction:
    """Hand the command an open store as its first argument."""

    @with_settings
    @functools.wraps(command)
    def open_and_run(settings: Settings, **given: Any) -> Any:
        with opened(settings) as casino:
            return command(casino, **given)

    return open_and_run


@contextmanager
def opened(settings: Settings, create: bool = False, any_version: bool = False) -> Iterator[Casino]:
    """The store. If it is in the data folder's own Redis, that runs for as long as needed.

    Another version's store is refused, unless `any_version`: its servers may still be running.
    """
    with (
        borrowed_redis(DataFolder(settings.data_dir), settings.redis_url, create) as url,
        closing(open_casino(replace(settings, redis_url=url))) as casino,
    ):
        if not (any_version or casino.attachment.is_upgraded()):
            raise CouldNotRun(
                "Another version of fortunes-tower runs this store, so nothing was done. Use that"
                " version's command, or first upgrade the store: stop every process, take a backup,"
                " and start this version's `up` or `serve`. See CHANGELOG.md."
            )
        casino.shared.load()
        refuse_other_values(casino.shared)
        yield casino


def located(settings: Settings) -> Settings:
    """The settings with the data folder's Redis URL, unless one was given."""
    url = settings.redis_url or DataFolder(settings.data_dir).credentials()["redis_url"]
    return replace(settings, redis_url=url)
