"""The options that are fields of Settings, and their gathering into one."""

import functools
import os
from pathlib import Path
from typing import Any

import click

from ops.cli._audit import ALLOWANCE
from ops.cli._options import (
    DEFAULT_PORT,
    FILE,
    CommandFunction,
    Decorator,
    data_dir_option,
    options,
)
from ops.local.folder import DataFolder
from ops.local.home import at_home
from schemas.origins import read_frame_origin, read_origin, read_public_url, read_wallet_url
from service.domain.brands import MAIN
from service.integrity.witnesses.client import witnesses_to_ask
from service.integrity.witnesses.policy_file import policy_text
from service.settings import KEEP_ALL, Settings, by_brand, database_url, name_for
from service.store.files.sqlite_file import check_no_foreign_wal
from service.store.redis.safety import WAIVABLE
from service.store.shared_settings import SharedSettings
from service.wallet.signing import SECRET_VARIABLE, URL_VARIABLE

_DEFAULTS = Settings(data_dir=Path(), redis_url="")
_LEAST_KEPT = 100
_SECONDS = click.IntRange(1, 10**8)


def _events_to_keep(text: str) -> int | str:
    if text.lower() == KEEP_ALL:
        return KEEP_ALL
    digits = text.replace(",", "")  # as the help writes it
    if not digits.isdecimal() or int(digits) < _LEAST_KEPT:
        raise ValueError(f"Give a whole number from {_LEAST_KEPT} on, or `{KEEP_ALL}`.")
    return int(digits)


def _askable_policy(path: str) -> str:
    """The file's text, which the store records: workers on other machines lack the file."""
    text = policy_text(Path(os.fsdecode(FILE(path))))
    witnesses_to_ask(text)
    return text


def _without_empty(
    _context: click.Context, _option: click.Parameter, origins: tuple[str, ...]
) -> tuple[str, ...]:
    """Drop empty origins, which `--cors-origin "$SITE"` gives when a script has no site."""
    return tuple(filter(None, origins))


SHARED_OPTIONS: dict[str, dict[str, Any]] = {
    "wallet-url": {
        "type": read_wallet_url,
        "metavar": "URL",
        "help": f"The operator's wallet, for seamless players. Its secret is in {SECRET_VARIABLE}."
        f" The brand uk has {URL_VARIABLE}_UK and {SECRET_VARIABLE}_UK.",
    },
    "replicas": {
        "type": click.IntRange(0, 9),
        "help": "Show nothing until this many replicas have it.",
    },
    "idle-seconds": {"type": _SECONDS, "help": "A hand left this long is cashed out."},
    "keep-events": {
        "type": _events_to_keep,
        "metavar": "N|all",
        "help": "How many of each shard's events stay in Redis.",
    },
    "clock-allowance": {
        "type": ALLOWANCE,
        "metavar": "SECONDS",
        "help": "How far the times of events may disagree before that is a fault.",
    },
    "witness-policy": {
        "type": _askable_policy,
        "metavar": "FILE",
        "help": "A C2SP tlog-policy file: have its witnesses cosign the checkpoints.",
    },
    "witness-seconds": {
        "type": click.IntRange(1, 300),  # an auditor allows 600, which leaves room for a retry
        "help": "How often the witnesses are asked.",
    },
}


def shared_option(name: str) -> Decorator:
    """The option of a shared setting. Left out, it is None, and so the store's value counts."""
    default = getattr(SharedSettings(), name.replace("-", "_"))
    shown = default is not None and f"the store's, at first {default:,}"
    return click.option(f"--{name}", show_default=shown, **SHARED_OPTIONS[name])


_store_options = options(
    data_dir_option,
    click.option("--redis-url", default="", help="The log's Redis, if not the data folder's."),
    click.option(
        "--database-url",
        help="PostgreSQL, as postgresql://…, in place of the SQLite file in the data folder.",
    ),
    shared_option("replicas"),
)
unsafe_option = options(
    click.option(
        "--waive",
        "waived_checks",
        type=click.Choice(WAIVABLE),
        metavar="CHECK",
        multiple=True,
        help="Accept one danger, by the name that `doctor` gives it. Repeatable.",
    ),
    click.option(
        "--allow-unsafe-store",
        is_flag=True,
        help="Accept every such danger. Never with real money.",
    ),
)
queue_option = click.option("--queue-url", help="A Redis for RQ, if not the log's.")
worker_options = options(
    queue_option,
    unsafe_option,
    *(shared_option(name) for name in SHARED_OPTIONS if name != "replicas"),
)
api_options = options(
    click.option("--port", type=click.IntRange(1, 65535), default=DEFAULT_PORT),
    click.option("--processes", type=click.IntRange(1, 256), default=2, help="API processes."),
    click.option(
        "--cors-origin",
        "cors_origins",
        type=lambda text: text and read_origin(text),
        callback=_without_empty,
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


def with_settings(command: CommandFunction) -> CommandFunction:
    """Hand the command its Settings, unless their data folder is a copy."""

    @with_unchecked_folder
    @functools.wraps(command)
    def run_at_home(settings: Settings, **given: Any) -> Any:
        with at_home(DataFolder(settings.data_dir)):
            return command(settings, **given)

    return run_at_home


def with_unchecked_folder(command: CommandFunction) -> CommandFunction:
    """Gather the options that are fields of Settings into the command's first argument."""

    @_store_options
    @functools.wraps(command)
    def gather(**given: Any) -> Any:
        known = {name: given.pop(name) for name in Settings.__struct_fields__ if name in given}
        folder = DataFolder(known["data_dir"])
        known["database_url"] = known["database_url"] or folder.credential("database_url")
        known["secrets"] = os.getenv("FORTUNES_TOWER_SECRETS")
        known["wallet_secret"] = os.getenv(SECRET_VARIABLE, "")
        known["brand_wallet_secrets"] = by_brand(SECRET_VARIABLE, os.environ)
        if "wallet_url" in known:
            known["brand_wallet_urls"] = _brand_wallet_urls()
        settings = Settings(**known)
        if isinstance(file := database_url(settings), Path):
            check_no_foreign_wal(file)
        return command(settings, **given)

    return gather


def _brand_wallet_urls() -> dict[str, str]:
    urls = by_brand(URL_VARIABLE, os.environ)
    if MAIN in urls:
        raise click.UsageError(f"The wallet of the brand {MAIN} is {URL_VARIABLE}, with no suffix.")
    for brand, text in urls.items():
        try:
            urls[brand] = read_wallet_url(text)
        except ValueError as error:
            raise click.UsageError(f"{name_for(brand, URL_VARIABLE)}: {error}") from None
    return urls
