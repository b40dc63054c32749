"""What is checked before the API or a worker starts."""

from contextlib import suppress

import click

from ops.admin.shared_settings import join_settings, refuse_other_values
from ops.errors import CouldNotRun
from ops.local.folder import DataFolder
from service.casino import Casino
from service.domain.house.state import House
from service.settings import Settings
from service.store.database.connection import DatabaseUnavailable
from service.store.database.safety import database_dangers
from service.store.files.table_file import edge_warning
from service.store.house import HouseStore
from service.store.log import Log
from service.store.redis.adoption import is_untagged
from service.store.redis.safety import SafetyIssue, Severity, inspect_servers, is_waived
from service.store.refusals import DatabaseBehind
from service.store.vault import Vault


def preflight(casino: Casino) -> None:
    check_safe(casino)
    join_store(casino)


def check_safe(casino: Casino, changes_safe_ones: bool = False) -> None:
    """Refuse other settings than the store's, and a Redis or database that could lose events."""
    DataFolder(casino.settings.data_dir).keep_from_others()
    casino.shared.load()
    refuse_other_values(casino.shared, changes_safe_ones)
    replicas = casino.shared.current().replicas
    issues = inspect_servers(casino.log.connection, casino.settings.redis_url, replicas)
    with suppress(DatabaseUnavailable):  # each trim checks again
        issues += database_dangers(casino.database)
    if dangers := unwaived_dangers(issues, casino.settings):
        waivers = " ".join(dict.fromkeys(f"--waive {danger.check}" for danger in dangers))
        raise CouldNotRun(
            "\n  ".join(["Events could be lost.", *(it.detail for it in dangers)])
            + f"\nPut that right, or accept just this risk with {waivers}."
            " --allow-unsafe-store accepts every risk."
        )
    for issue in issues:
        _warn(issue.detail)


def join_store(casino: Casino, changes_safe_ones: bool = False) -> None:
    """Upgrade the store if need be, and refuse it if it cannot serve.

    A database that is away or behind is only warned of, since play needs none. So is a wrong clock,
    since the process goes on by itself once that is set right or accepted.
    """
    try:
        casino.attachment.attach()
        casino.attachment.check_reaches_trimmed()
    except (DatabaseUnavailable, DatabaseBehind) as trouble:
        if is_untagged(casino.log.connection):  # an upgrade does need the database
            raise
        _warn(str(trouble))
    else:
        DataFolder(casino.settings.data_dir).remember_database(casino.settings)
    check_store(casino.log, casino.house, casino.vault)
    join_settings(casino, changes_safe_ones)
    if reason := casino.clock_guard.read().why_refused():
        _warn(f"No command will be taken. {reason}")


def unwaived_dangers(issues: list[SafetyIssue], settings: Settings) -> list[SafetyIssue]:
    return [it for it in issues if it.severity is Severity.DANGER and not is_waived(it, settings)]


def check_store(log: Log, house: HouseStore, vault: Vault) -> None:
    """Raise if the log has lost events, or the secrets lack a key that is in service."""
    log.check_not_behind()
    vault.signer(current := house.current())
    vault.seed_key(current.seed_keys[-1])


def warn_of_player_edges(house: House) -> None:
    for table in house.tables.values():
        if table.id in house.unconfirmed_tables:
            _warn(f"{edge_warning(table)} It is paused until ops resumes it.")
        elif table.player_edge:
            _warn(edge_warning(table))


def _warn(message: str) -> None:
    click.secho(f"Warning: {message}", fg="yellow", err=True)
