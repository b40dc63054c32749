"""`settings`: show and change what all of a store's processes share."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import click
from msgspec.structs import replace

from ops.admin.shared_settings import change_settings, shown
from ops.cli._options import json_option, print_result
from ops.cli._settings import SHARED_OPTIONS, unsafe_option, with_settings
from ops.local.folder import DataFolder
from ops.local.redis_server import borrowed_redis
from schemas.limits import BRAND_PATTERN
from service.bootstrap import open_casino
from service.casino import Casino
from service.domain.brands import MAIN
from service.settings import Settings
from service.store.redis.connection import connect
from service.store.shared_settings import SettingsUnreadable, SharedSettings, Values, values_of

_NAMES = f"NAME is one of {', '.join(SHARED_OPTIONS)}, or wallet-url-BRAND."


def _type_of(name: str) -> Any:
    is_of_brand = re.fullmatch(f"wallet-url-(?!{MAIN}$){BRAND_PATTERN}", name)
    if not is_of_brand and name not in SHARED_OPTIONS:
        raise click.BadParameter(_NAMES)
    return SHARED_OPTIONS["wallet-url" if is_of_brand else name]["type"]


@click.group()
def settings() -> None:
    """Show and change the settings that are recorded in the store, for all its processes."""


@settings.command()
@with_settings
@json_option
def show(given: Settings, as_json: bool) -> None:
    """Print the settings in force."""
    with _opened(given) as casino:
        if not casino.shared.record.revision:
            raise SettingsUnreadable("Neither Redis nor the database has the store's settings.")
        _print(casino.shared.current(), as_json)


@settings.command("set", epilog=_NAMES)
@click.argument("name")
@click.argument("value")
@with_settings
@unsafe_option
@json_option
def set_one(given: Settings, name: str, value: str, as_json: bool) -> None:
    """Give NAME this VALUE, as its option takes it. Running processes follow within a second."""
    parameter = click.Argument(["value"], type=_type_of(name))
    parsed = parameter.type_cast_value(click.get_current_context(), value)
    _change(given, {name.replace("-", "_"): parsed}, as_json)


@settings.command(epilog=_NAMES)
@click.argument("name")
@with_settings
@json_option
def reset(given: Settings, name: str, as_json: bool) -> None:
    """Give NAME its default. Running processes follow within a second."""
    _type_of(name)  # refuses an unknown name
    field = name.replace("-", "_")
    _change(given, {field: values_of(SharedSettings()).get(field)}, as_json)


def _change(given: Settings, values: Values, as_json: bool) -> None:
    with _opened(given) as casino:
        change_settings(casino, values)
        casino.house.wait_until_known()
        _print(casino.shared.current(), as_json)


@contextmanager
def _opened(given: Settings) -> Iterator[Casino]:
    """The store, with no wait for replicas: they may be gone, and their number about to change."""
    with borrowed_redis(DataFolder(given.data_dir), given.redis_url) as url:
        located = replace(given, redis_url=url, replicas=None)
        with closing(open_casino(located, connect(located))) as casino:
            casino.shared.load()
            yield casino


def _print(shared: SharedSettings, as_json: bool) -> None:
    values = values_of(shared)
    lines = (f"{name.replace('_', '-'):17} {shown(name, each)}" for name, each in values.items())
    print_result(as_json, "\n".join(lines), **values)
