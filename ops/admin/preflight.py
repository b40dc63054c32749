"""What is checked before the API or a worker starts."""

from contextlib import suppress

import click

from ops.admin.shared_settings import join_settings, refuse_other_values
from ops.admin.upgrade import open_database
from ops.errors import CouldNotRun
from ops.local.folder import DataFolder
from service.casino import Casino
from service.settings import Settings
from service.store.database.connection import DatabaseUnavailable
from service.store.database.safety import database_dangers
from service.store.files.table_file import edge_warning
from service.store.redis.adoption import is_untagged
from service.store.redis.safety import SafetyIssue, Severity, inspect_servers, is_waived
from service.store.refusals import DatabaseBehind


def preflight(casino: Casino) -> None:
    """Refuse other settings than the store's, unsafe stores, no store, or one without keys."""
    DataFolder(casino.settings.data_dir).keep_from_others()
    casino.shared.load()
    refuse_other_values(casino.shared)
    refuse_unsafe_stores(casino)
    prepare_database(casino)
    check_store(casino)
    join_settings(casino)
    warn_of_the_clock(casino)


def prepare_database(casino: Casino) -> None:
    """Play needs no database, so one that is away or behind is only warned of."""
    try:
        open_database(casino)
        casino.attachment.check_reaches_trimmed()
    except (DatabaseUnavailable, DatabaseBehind) as trouble:
        if is_untagged(casino.log.connection):  # an upgrade does need the database
            raise
        _warn(str(trouble))
    else:
        DataFolder(casino.settings.data_dir).remember_database(casino.settings)


def refuse_unsafe_stores(casino: Casino) -> None:
    issues = redis_issues(casino)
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


def unwaived_dangers(issues: list[SafetyIssue], settings: Settings) -> list[SafetyIssue]:
    return [it for it in issues if it.severity is Severity.DANGER and not is_waived(it, settings)]


def redis_issues(casino: Casino) -> list[SafetyIssue]:
    replicas = casino.shared.current().replicas
    return inspect_servers(casino.log.connection, casino.settings.redis_url, replicas)


def check_store(casino: Casino) -> None:
    casino.log.check_not_behind()
    house = casino.house.current()
    casino.vault.signer(house)
    casino.vault.seed_key(house.seed_keys[-1])


def warn_of_the_clock(casino: Casino) -> None:
    """The process still starts, and goes on by itself once the clock is set right or accepted."""
    if fault := casino.clock_guard.read().fault():
        _warn(f"No command will be taken. {fault}")


def warn_of_player_edges(casino: Casino) -> None:
    house = casino.house.current()
    for table in house.tables.values():
        if table.id in house.unconfirmed_tables:
            _warn(f"{edge_warning(table)} It is paused until ops resumes it.")
        elif table.player_edge:
            _warn(edge_warning(table))


def _warn(message: str) -> None:
    click.secho(f"Warning: {message}", fg="yellow", err=True)
