"""`rebuild`: all derived data again, from the log."""

from collections.abc import Iterable
from itertools import islice

import click

from ops.admin.recovery import catch_up
from ops.cli._options import json_option, print_json
from ops.cli._settings import shared_option
from ops.cli._store import with_casino
from ops.terminal.audit_text import printable, show_fault
from service.casino import Casino
from service.store.database.findings import count_findings, read_findings

_LISTED = 100


@click.command()
@with_casino
@shared_option("clock-allowance")
@click.option(
    "--shard", "shards", type=click.IntRange(0), multiple=True, help="This one only. Repeatable."
)
@click.option(
    "--discard-foreign",
    is_flag=True,
    help="First delete the stream entries that no command added. It needs Redis's admin user.",
)
@click.option(
    "--trust-redis",
    "trusting",
    is_flag=True,
    help="First accept every event in Redis as the server's own, whoever wrote it. This is for a"
    " change of the secrets' first log key, with every process stopped.",
)
@json_option
def rebuild(
    casino: Casino, shards: tuple[int, ...], discard_foreign: bool, trusting: bool, as_json: bool
) -> None:
    """Make every snapshot, index, tree and total again from the log.

    The API and workers may run meanwhile: each shard answers 503 while its turn lasts.
    """
    if trusting:
        casino.attachment.trust_redis()
    casino.attachment.attach()  # with PostgreSQL, counting the shards needs its tables
    casino.prover.check_shard(max(shards, default=0))
    if discard_foreign:
        _discard_foreign(casino, shards or range(casino.log.shards))
    damage = [str(error) for error in casino.rebuilder.rebuild(shards)]
    for detail in damage:
        click.secho(f"Left as it was: {printable(detail)}", fg="red", err=True)
    catch_up(casino)
    casino.checkpoints.sign()
    casino.scrubber.check_roots()
    sizes, count = casino.log.sizes(), count_findings(casino.database)
    events = sum(sizes[shard] for shard in set(shards)) if shards else sum(sizes)
    findings = list(islice(read_findings(casino.database), _LISTED))
    if as_json:
        print_json(
            {"events": events, "damage": damage, "finding_count": count, "findings": findings}
        )
    else:
        for finding in findings:
            show_fault(finding)
        click.echo(f"Read {events:,} events again. Findings: {count:,}.")
    raise SystemExit(1 if damage or count else 0)


def _discard_foreign(casino: Casino, shards: Iterable[int]) -> None:
    for shard in shards:
        for entry_id in casino.rebuilder.discard_foreign_entries(shard):
            click.echo(f"Moved the entry {entry_id} of shard {shard} to the data folder.", err=True)
