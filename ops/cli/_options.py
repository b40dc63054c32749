"""Options that several commands share, and what they open."""

import functools
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec.structs import replace

from ops.local.folder import DataFolder
from ops.local.redis_server import borrowed_redis
from schemas.addresses import read_frame_origin, read_public_url, read_wallet_url
from schemas.origins import read_origin
from service.adapters.redis.safety import WAIVABLE
from service.adapters.wallet.signing import SECRET_VARIABLE
from service.app.casino import Casino
from service.bootstrap import open_casino
from service.domain.events.house import MAX_SHARDS
from service.settings import KEEP_ALL, KEPT_BY_A_NEW_STORE, Settings

CommandFunction = Callable[..., Any]

DEFAULT_PORT = 8000
_DEFAULTS = Settings(data_dir=Path("tower-data"), redis_url="")
_LEAST_KEPT = 100
_SECONDS = click.IntRange(1, 10**8)


def options(
    *decorators: Callable[[CommandFunction], CommandFunction],
) -> Callable[[CommandFunction], CommandFunction]:
    return lambda command: functools.reduce(lambda c, add: add(c), decorators[::-1], command)


json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
url_option = click.option(
    "--url", default=f"http://127.0.0.1:{DEFAULT_PORT}", help="Where the API is served."
)
data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=_DEFAULTS.data_dir,
    help="The folder of secrets, credentials and checkpoints.",
)
optional_export = click.argument(
    "export",
    metavar="[DIR]",
    required=False,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
store_options = options(
    data_dir_option,
    click.option("--redis-url", default="", help="The log's Redis, if not the data folder's."),
    click.option(
        "--database-url",
        help="PostgreSQL, as postgresql://…, in place of the SQLite file in the data folder.",
    ),
    click.option(
        "--replicas",
        type=click.IntRange(0, 9),
        default=_DEFAULTS.replicas,
        help="Show nothing until this many replicas have it.",
    ),
)


def _events_to_keep(text: str) -> int | str:
    if text.lower() == KEEP_ALL:
        return KEEP_ALL
    digits = text.replace(",", "")  # as the help writes it
    if not digits.isdecimal() or int(digits) < _LEAST_KEPT:
        raise ValueError(f"Give a whole number from {_LEAST_KEPT} on, or `{KEEP_ALL}`.")
    return int(digits)


keep_option = click.option(
    "--keep-events",
    type=_events_to_keep,
    metavar="N|all",
    help=f"How many of each shard's events stay in Redis. By default {KEPT_BY_A_NEW_STORE:,}, or"
    " all in a store that was made before there was a database.",
)
idle_option = click.option(
    "--idle-seconds",
    type=_SECONDS,
    default=_DEFAULTS.idle_seconds,
    help="A hand left this long is cashed out.",
)
unsafe_option = options(
    click.option(
        "--waive",
        "waived_checks",
        type=click.Choice(WAIVABLE),
        metavar="CHECK",
        multiple=True,
        help="Accept one danger in Redis, by the name that `doctor` gives it. Repeatable.",
    ),
    click.option(
        "--allow-unsafe-store",
        is_flag=True,
        help="Accept every danger in Redis. Never with real money.",
    ),
)
queue_option = click.option("--queue-url", help="A Redis for RQ, if not the log's.")
wallet_option = click.option(
    "--wallet-url",
    type=read_wallet_url,
    metavar="URL",
    help=f"The operator's wallet, for seamless players. Its secret is in {SECRET_VARIABLE}.",
)
api_options = options(
    click.option("--port", type=click.IntRange(1, 65535), default=DEFAULT_PORT),
    click.option("--processes", type=click.IntRange(1, 256), default=2, help="API processes."),
    click.option(
        "--cors-origin",
        "cors_origins",
        type=read_origin,
        metavar="ORIGIN",
        multiple=True,
        help="A site whose pages may call the API, such as https://example.com or"
        " https://*.example.com. Repeatable.",
    ),
    click.option(
        "--frame-origin",
        "frame_origins",
        type=read_frame_origin,
        metavar="ORIGIN",
        multiple=True,
        help="A site that may show the table and the replay in a frame. Repeatable.",
    ),
    click.option(
        "--public-url",
        type=read_public_url,
        metavar="ORIGIN",
        help="Where players reach this server, for the URLs of sessions. By default, the address"
        " at which the operator asks.",
    ),
    click.option(
        "--trusted-proxies",
        type=click.IntRange(0, 9),
        default=_DEFAULTS.trusted_proxies,
        help="How many proxies in front of the API add to X-Forwarded-For.",
    ),
    click.option(
        "--rate-limit",
        type=click.IntRange(1),
        default=_DEFAULTS.rate_limit,
        help="Requests a second for a player or address, in each process. Staff get 20 times that.",
    ),
    click.option(
        "--token-seconds",
        type=_SECONDS,
        default=_DEFAULTS.token_seconds,
        help="How long a player token lasts.",
    ),
)
charter_options = options(
    click.option("--demo", is_flag=True, help="Create the store with guests and play gold."),
    click.option("--shards", type=click.IntRange(1, MAX_SHARDS), default=16),
    click.option("--currency", default="gold", help="What amounts are counted in."),
    click.option(
        "--decimals", type=click.IntRange(0, 8), default=0, help="2 makes an amount a cent."
    ),
    click.option(
        "--tables",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A table file for the new store, in place of the five shipped tables.",
    ),
)


def with_settings(command: CommandFunction) -> CommandFunction:
    """Gather the options that are fields of Settings into the command's first argument."""

    @store_options
    @functools.wraps(command)
    def gather(**given: Any) -> Any:
        known = {name: given.pop(name) for name in Settings.__struct_fields__ if name in given}
        known["database_url"] = (
            known["database_url"] or DataFolder(known["data_dir"]).database_url()
        )
        known["secrets"] = os.getenv("FORTUNES_TOWER_SECRETS")
        return command(Settings(**known, wallet_secret=os.getenv(SECRET_VARIABLE, "")), **given)

    return gather


def with_casino(command: CommandFunction) -> CommandFunction:
    """Hand the command an open store as its first argument."""

    @with_settings
    @functools.wraps(command)
    def open_and_run(settings: Settings, **given: Any) -> Any:
        with opened(settings) as casino:
            return command(casino, **given)

    return open_and_run


@contextmanager
def opened(settings: Settings, create: bool = False) -> Iterator[Casino]:
    """The store. If it is in the data folder's own Redis, that runs for as long as needed."""
    with (
        borrowed_redis(DataFolder(settings.data_dir), settings.redis_url, create) as url,
        closing(open_casino(replace(settings, redis_url=url))) as casino,
    ):
        yield casino


def located(settings: Settings) -> Settings:
    """The settings with the data folder's Redis URL, unless one was given."""
    url = settings.redis_url or DataFolder(settings.data_dir).credentials()["redis_url"]
    return replace(settings, redis_url=url)


def print_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value)))
