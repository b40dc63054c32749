"""Which options a process may start with, and which changes the shared settings take."""

import ipaddress
from contextlib import suppress
from itertools import chain
from urllib.parse import urlsplit

import click

from ops.errors import CouldNotRun
from service.casino import Casino
from service.domain.events.player import AccountOpened
from service.domain.events.records import stored_name
from service.projections.histories import accounts
from service.settings import Settings
from service.store.database import cursors, positions
from service.store.database.connection import DatabaseUnavailable
from service.store.refusals import DatabaseBehind
from service.store.shared_settings import SettingsUnreadable, SharedSettingsStore, Values
from service.wallet.signing import WebhookSigner

WALLET_TLS = "wallet-tls"
_PUT_MONEY_AT_RISK = ("wallet_url", "replicas")
_SEAMLESS_OPENING = f'"type":"{stored_name(AccountOpened(seamless=True))}"'.encode()


def refuse_other_values(shared: SharedSettingsStore, changes_safe_ones: bool = False) -> None:
    """Raise if this process was given another value than the store has recorded."""
    for name, value in shared.given.items():
        recorded = shared.record.values.get(name, value)
        if recorded != value and (name in _PUT_MONEY_AT_RISK or not changes_safe_ones):
            option, wanted = name.replace("_", "-"), "FILE" if name == "witness_policy" else value
            raise CouldNotRun(
                f"The store's --{option} is {shown(name, recorded)}, and this process was given"
                f" {shown(name, value)}. Leave the option out, or change it for all processes with"
                f" `fortunes-tower settings set {option} {wanted}`."
            )


def join_settings(casino: Casino, changes_safe_ones: bool = False) -> None:
    """Record a starting server's options that are not yet recorded, and refuse other values."""
    shared = casino.shared
    try:
        shared.sync()
        _refuse_missing_wallet(casino)
    except (DatabaseUnavailable, DatabaseBehind) as error:
        if not shared.record.served:  # or else play goes on without the database
            raise SettingsUnreadable(
                f"The store's settings are not in Redis, so this start needs the database. {error}"
            ) from error
    if shared.current().wallet_url:
        WebhookSigner(casino.settings.wallet_secret)  # raises unless the secret is sound
    recorded = shared.record.values
    news = {name: value for name, value in shared.given.items() if value != recorded.get(name)}
    if news or not shared.record.served:
        refuse_other_values(shared, changes_safe_ones)
        _refuse_unfit_wallet(casino, news)
        shared.change(news, overwrite=changes_safe_ones, served=True)
    refuse_other_values(shared)  # another process may have recorded its own meanwhile
    for name, value in news.items():
        click.echo(f"Recorded --{name.replace('_', '-')} {shown(name, value)}.", err=True)


def change_settings(casino: Casino, values: Values) -> None:
    _refuse_unfit_wallet(casino, values)
    casino.shared.change(values)


def _refuse_missing_wallet(casino: Casino) -> None:
    """Only the first start searches the log too, which is slow while the database is filling."""
    if casino.shared.current().wallet_url is None:
        is_first = not casino.shared.record.served
        if _has_seamless_accounts(casino) if is_first else accounts.any_seamless(casino.database):
            raise _wallet_needed()


def _refuse_unfit_wallet(casino: Casino, values: Values) -> None:
    if url := values.get("wallet_url"):
        _refuse_plain_http(str(url), casino.settings)
        # Earlier releases let a demo have a wallet, and its players must still be paid.
        if casino.house.current().demo and not _has_seamless_accounts(casino):
            raise demo_with_wallet()
    elif "wallet_url" in values and _has_seamless_accounts(casino):
        raise _wallet_needed()


def _refuse_plain_http(url: str, settings: Settings) -> None:
    if is_in_the_clear(url) and not (
        settings.allow_unsafe_store or WALLET_TLS in settings.waived_checks
    ):
        raise CouldNotRun(
            "A wallet's answers are not signed, so over plain HTTP anyone on the way can accept a"
            f" debit that was never made. Use https://, or accept that with --waive {WALLET_TLS}."
        )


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


def _wallet_needed() -> CouldNotRun:
    return CouldNotRun(
        "This store has seamless accounts, which cannot be paid without a wallet. Give its"
        " --wallet-url once, and the store records it."
    )


def _has_seamless_accounts(casino: Casino) -> bool:
    """Whether the list of accounts has a seamless one, or the events that it has yet to take do."""
    listed = dict(enumerate(cursors.positions(casino.database, positions.NAME)))
    shards = range(casino.log.shards)
    pages = chain.from_iterable(casino.log.pages(shard, listed.get(shard, 0)) for shard in shards)
    return accounts.any_seamless(casino.database) or any(
        _SEAMLESS_OPENING in raw for page in pages for _, raw in page
    )
