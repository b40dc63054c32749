"""`restore`: go on after events were lost, from an export, the database or Redis itself."""

from pathlib import Path

import click

from ops.admin import recovery
from ops.admin.recovery import Restored, house_of, own_log_key
from ops.audit.verification import verify_export
from ops.cli._options import json_option, optional_export, print_json
from ops.cli._settings import shared_option, with_unchecked_folder
from ops.cli._store import opened, reason_option
from ops.local.folder import DataFolder
from ops.local.home import at_home, becoming_home
from ops.terminal.audit_text import show_report
from service.domain.audit.conduct.observer import Scrutiny
from service.domain.house.state import SEND_AGAIN
from service.recovery.new_store import new_keyring
from service.settings import Settings
from service.store.vault import Vault


@click.command()
@optional_export
@with_unchecked_folder
@shared_option("clock-allowance")
@shared_option("keep-events")
@click.option("--adopt", is_flag=True, help="Go on from what Redis holds, in place of DIR.")
@click.option("--from-database", is_flag=True, help="Load the database's events, in place of DIR.")
@click.option(
    "--ignore-database",
    is_flag=True,
    help="Take DIR or Redis as it is. Any further events of the database's are kept aside.",
)
@click.option(
    "--from-copy",
    is_flag=True,
    help="The store is lost, and is to go on from this copy or backup of its data folder.",
)
@click.option("--log-key", help="The key to verify DIR by, if not the one in the secrets.")
@click.option(
    "--log-key-lost",
    is_flag=True,
    help="No copy of the secrets has the log key. Auditors will see a gap in the chain of keys.",
)
@click.option(
    "--despite-faults",
    is_flag=True,
    help="Load DIR even though `verify` finds faults. Without DIR, end a shard before its damage.",
)
@reason_option(default="restore")
@json_option
def restore(
    settings: Settings,
    export: Path | None,
    adopt: bool,
    from_database: bool,
    log_key: str | None,
    reason: str,
    as_json: bool,
    **options: bool,
) -> None:
    """Verify the export DIR, load it into an empty Redis, and start a new epoch.

    Of each shard, the database's copy is taken if it is longer and agrees with the checkpoints.
    Seed keys are retired and open hands voided. Tokens and staff keys end, and new staff keys are
    written to credentials.json. Bets and withdrawals wait until ops resumes the house.
    A new seed key is added to secrets.json, so back that file up again.
    """
    from_copy, log_key_lost = options["from_copy"], options["log_key_lost"]
    ways = [adopt, from_database, export is not None].count(True)
    if ways > 1 or not (ways or from_copy):
        raise click.UsageError("Give either an export's folder or --adopt or --from-database.")
    if from_database and options["ignore_database"]:
        raise click.UsageError("--ignore-database goes with an export's folder or --adopt.")
    folder = DataFolder(settings.data_dir)
    home = becoming_home(folder) if from_copy else at_home(folder)
    click.get_current_context().with_resource(home)
    vault = Vault(settings)
    if log_key_lost and not (vault.inline or vault.path.exists()):
        if adopt:
            raise click.UsageError(
                "Without the secrets, nothing in Redis can be trusted. Restore the database or an"
                " export into an empty Redis."
            )
        vault.save(new_keyring())
    verified = False
    if export:
        own_key = house_of(export).auditors_key if log_key_lost else own_log_key(vault, export)
        report = verify_export(export, log_key or own_key, scrutiny=Scrutiny.NONE)
        if not ((verified := report.is_restorable) or options["despite_faults"]):
            (print_json if as_json else show_report)(report)
            raise click.ClickException("The export has faults, so nothing was restored.")
        if not report.ok:
            click.echo(f"Faults, which `verify` lists: {report.fault_count:,}.", err=True)
    empty_redis = None if from_copy else not adopt
    with opened(settings, create=not adopt, any_version=True) as casino:
        restored = recovery.restore(
            casino, reason, export, verified=verified, empty_redis=empty_redis, **options
        )
    (print_json if as_json else _show)(restored)


def _show(restored: Restored) -> None:
    seed_key, secrets = restored.seed_key, restored.secrets_changed
    click.echo(
        f"Store {restored.store} starts epoch {restored.epoch} from {restored.events:,} events."
        f" Open hands voided: {restored.voided:,}. Any free rounds have ended."
    )
    if restored.left_behind:
        lost = f"Shards that lost signed events: {restored.left_behind}. The log records which."
        click.secho(lost, fg="yellow")
    click.secho(
        f"What happened from {restored.in_doubt['from']} to {restored.in_doubt['to']} may be lost."
        f" {SEND_AGAIN}",
        fg="yellow",
    )
    if restored.excluded_again:
        click.echo(f"Lost exclusions that were found and put back: {restored.excluded_again:,}.")
    if restored.settled_again:
        click.echo(f"Lost settlements that were found and put back: {restored.settled_again:,}.")
    if secrets:
        click.secho(
            f"Added the seed key {seed_key} to {secrets}. Earlier copies of that file lack it and"
            " cannot deal new hands: back it up now, and give it to every process.",
            fg="yellow",
        )
    else:
        click.echo(f"Seed key {seed_key}, the last in FORTUNES_TOWER_SECRETS, serves new hands.")
    click.echo(
        f"The new staff keys are in {restored.credentials}\n"
        "Reconcile with your payment providers, and find any debits left open in a seamless wallet."
        " Then POST /v1/house/resume with the ops key."
    )
