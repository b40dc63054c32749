"""Which options a process may start with, and which changes the shared settings take."""

import ipaddress
from collections.abc import Set
from contextlib import suppress
from itertools import chain
from urllib.parse import urlsplit

import click

from ops.errors import CouldNotRun
from service.casino import Casino
from service.domain.events.player import AccountOpened
from service.domain.events.records import legible, stored_name
from service.projections.histories import accounts
from service.settings import Settings, name_for
from service.store.database import cursors, positions
from service.store.database.connection import DatabaseUnavailable
from service.store.house import HouseStore
from service.store.log import Log
from service.store.redis.safety import WALLET_TLS, danger, is_waived
from service.store.refusals import DatabaseBehind
from service.store.shared_settings import (
    WALLET_URL,
    SettingsUnreadable,
    SharedSettingsStore,
    Values,
    settings_in,
)
from service.wallet.signing import signer
from service.wallet.wallets import option_for

_PUT_MONEY_AT_RISK = (WALLET_URL, "replicas")  # each brand's wallet too
_IN_THE_CLEAR = danger(
    WALLET_TLS,
    "A wallet's answers are not signed, so over plain HTTP anyone on the way can accept a debit"
    f" that was never made. Use https://, or accept that with --waive {WALLET_TLS}.",
)
_SEAMLESS_OPENING = f'"type":"{stored_name(AccountOpened(seamless=True))}"'.encode()


def refuse_other_values(shared: SharedSettingsStore, changes_safe_ones: bool = False) -> None:
    """Raise if this process was given another value than the store has recorded."""
    for name, value in shared.given.items():
        recorded = shared.record.values.get(name, value)
        if recorded != value and (name.startswith(_PUT_MONEY_AT_RISK) or not changes_safe_ones):
            option, wanted = name.replace("_", "-"), "FILE" if name == "witness_policy" else value
            raise CouldNotRun(
                f"The store's {option} is {shown(name, recorded)}, and this process was given"
                f" {shown(name, value)}. Leave the option out, or change it for all processes with"
                f" `fortunes-tower settings set {option} {wanted}`."
            )


def join_settings(casino: Casino, changes_safe_ones: bool = False) -> None:
    """Record a starting server's options that are not yet recorded, and refuse other values."""
    shared = casino.shared
    try:
        shared.sync()
        lacking = casino.house.last_known().brands.keys() - shared.current().wallet_urls.keys()
        # Only the first start searches the log too, which is slow while the database is filling.
        _refuse_no_wallet(casino.log, lacking, in_log_too=not shared.record.served)
    except (DatabaseUnavailable, DatabaseBehind) as error:
        if not shared.record.served:  # or else play goes on without the database
            raise SettingsUnreadable(
                f"The store's settings are not in Redis, so this start needs the database. {error}"
            ) from error
    for brand in shared.current().wallet_urls:
        signer(casino.settings.wallet_secret_of(brand), brand)  # raises unless it is sound
    recorded = shared.record.values
    news = {name: value for name, value in shared.given.items() if value != recorded.get(name)}
    if news or not shared.record.served:
        refuse_other_values(shared, changes_safe_ones)
        _refuse_unfit_wallet(casino.log, casino.house, casino.settings, news)
        shared.change(news, overwrite=changes_safe_ones, served=True)
    refuse_other_values(shared)  # another process may have recorded its own meanwhile
    for name, value in news.items():
        click.echo(f"Recorded {name.replace('_', '-')} {shown(name, value)}.", err=True)


def change_settings(casino: Casino, values: Values) -> None:
    _refuse_unfit_wallet(casino.log, casino.house, casino.settings, values)
    casino.shared.change(values)


def _refuse_no_wallet(log: Log, brands: Set[str], in_log_too: bool = True) -> None:
    if brands and (brand := _with_seamless_accounts(log, brands, in_log_too)):
        raise CouldNotRun(
            f"The brand {brand} has seamless accounts, which cannot be paid without a wallet. Give"
            f" its {option_for(brand)} once, and the store records it."
        )


def _refuse_unfit_wallet(log: Log, house: HouseStore, settings: Settings, values: Values) -> None:
    for brand, url in settings_in(values).wallet_urls.items():
        if is_in_the_clear(url) and not is_waived(_IN_THE_CLEAR, settings):
            raise CouldNotRun(_IN_THE_CLEAR.detail)
        # Earlier releases let a demo have a wallet, and its players must still be paid.
        if house.current().demo and not _with_seamless_accounts(log, {brand}):
            raise demo_with_wallet()
    if unset := {name for name in values if name.startswith(WALLET_URL) and not values[name]}:
        brands = house.current().brands
        _refuse_no_wallet(log, {each for each in brands if name_for(each, WALLET_URL) in unset})


def is_in_the_clear(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "http" and not is_loopback(parts.hostname or "")


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def demo_with_wallet() -> CouldNotRun:
    return CouldNotRun(
        "A demo takes no wallet: it gives money to anyone, and has tables that lose. Create a store"
        " without --demo, in another --data-dir."
    )


def shown(name: str, value: int | str | None) -> str:
    if name == "witness_policy" and value:
        lines = (line.split() for line in str(value).splitlines())
        names = [words[1] for words in lines if words[:1] == ["witness"]]
        return f"a policy of {len(str(value)):,} characters, with {', '.join(names) or 'nobody'}"
    return "unset" if value is None else str(value)


def _with_seamless_accounts(log: Log, brands: Set[str], in_log_too: bool = True) -> str | None:
    """One of `brands` with a seamless account, in the index or in the events not yet indexed."""
    listed = dict(enumerate(cursors.positions(log.database, positions.NAME)))
    if brand := accounts.seamless_brand(log.database, brands):
        return brand
    shards = range(log.shards if in_log_too else 0)
    pages = chain.from_iterable(log.pages(shard, listed.get(shard, 0)) for shard in shards)
    openings = (legible(raw) for page in pages for _, raw in page if _SEAMLESS_OPENING in raw)
    opened = (each.data.brand for each in openings if each and isinstance(each.data, AccountOpened))
    return next((brand for brand in opened if brand in brands), None)
