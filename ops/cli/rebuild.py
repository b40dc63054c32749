"""`rebuild`: all derived data again, from the log."""

from itertools import islice

import click

from ops.admin.recovery import catch_readers_up
from ops.cli._options import json_option, print_json, with_casino
from ops.terminal.audit_text import printable, show_fault
from service.adapters.findings import count_findings, read_findings
from service.app.casino import Casino
from service.app.proofs import check_shard
from service.app.rebuild import rebuild_indexes
from service.app.scrub import check_roots

_LISTED = 100


@click.command()
@with_casino
@click.option(
    "--shard", "shards", type=click.IntRange(0), multiple=True, help="This one only. Repeatable."
)
@json_option
def rebuild(casino: Casino, shards: tuple[int, ...], as_json: bool) -> None:
    """Make every snapshot, index, tree and total again from the log.

    The API and workers may run meanwhile: each shard answers 503 while its turn lasts.
    """
    check_shard(casino, max(shards, default=0))
    casino.log.check_not_behind()
    damage = [str(error) for error in rebuild_indexes(casino.log, casino.clock(), shards)]
    for detail in damage:
        click.secho(f"Left as it was: {printable(detail)}", fg="red", err=True)
    catch_readers_up(casino)
    check_roots(casino)
    sizes, count = casino.log.sizes(), count_findings(casino.log)
    events = sum(sizes[shard] for shard in set(shards)) if shards else sum(sizes)
    findings = list(islice(read_findings(casino.log), _LISTED))
    if as_json:
        print_json(
            {"events": events, "damage": damage, "finding_count": count, "findings": findings}
        )
    else:
        for finding in findings:
            show_fault(finding)
        click.echo(f"Read {events:,} events again. Findings: {count:,}.")
    click.get_current_context().exit(1 if damage or count else 0)
