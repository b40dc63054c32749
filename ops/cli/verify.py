"""`verify`: check an export, offline."""

from pathlib import Path

import click

from ops.audit.par_sheets import TrueReturns
from ops.audit.verification import examine_export
from ops.cli._audit import clock_allowance_option, policy_option, refuse_overwriting_export
from ops.cli._options import EXPORT, brand_option, currency_option, json_option, print_json
from ops.terminal.audit_text import show_report
from service.clock import now
from service.domain.audit.conduct.observer import Scrutiny
from service.domain.audit.rules.timing import Clocks
from service.domain.markets import Selection
from service.integrity.verify.file_check import Method
from service.log.policy import Policy
from service.store.files.durable import write_durably

_KEPT = click.Path(exists=True, path_type=Path)


@click.command()
@click.argument("folder", metavar="DIR", type=EXPORT)
@click.option("--log-key", required=True, help="The store's public log key, as name+id+key.")
@click.option("--receipts", type=_KEPT, multiple=True, help="A file of receipts. Repeatable.")
@click.option(
    "--checkpoint",
    "checkpoints",
    type=_KEPT,
    multiple=True,
    help="A file of older checkpoints, or an older export. Repeatable.",
)
@policy_option
@clock_allowance_option
@click.option("--processes", type=click.IntRange(1), help="How many cores to use.  [default: all]")
@click.option("--strict", is_flag=True, help="Exit with 1 on a concern or an unsigned event too.")
@click.option("--weigh-all", is_flag=True, help="Test every cash-out for winners, not a sample.")
@click.option(
    "--report",
    "page",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Also test the cards' randomness, and write it all as one page for a regulator.",
)
@brand_option
@currency_option
@json_option
def verify(
    folder: Path,
    log_key: str,
    receipts: tuple[Path, ...],
    checkpoints: tuple[Path, ...],
    policy: Policy | None,
    clock_allowance: int,
    processes: int | None,
    strict: bool,
    weigh_all: bool,
    page: Path | None,
    brand: str | None,
    currency: str | None,
    as_json: bool,
) -> None:
    """Check every chain, hand, balance and signed root in the export DIR.

    It needs no Redis and no secret. Receipts and checkpoints kept from before also show a log that
    the holder of the key has cut or rewritten.
    """
    if page:
        refuse_overwriting_export(folder, page)
    elif brand or currency:
        raise click.UsageError(
            "--brand and --currency narrow the returns of --report. Give that too."
        )
    clocks = Clocks(now(), clock_allowance)
    scrutiny = Scrutiny.ALL if weigh_all else Scrutiny.SAMPLE
    method = Method(clocks, TrueReturns(simulate=True), bool(page), scrutiny)
    examined = examine_export(folder, log_key, method, receipts + checkpoints, processes, policy)
    report = examined.report
    if as_json:
        print_json(report)
    else:
        show_report(report)
    if page:
        from ops.report.page import render_report  # only this needs Jinja

        selection = Selection(brand, currency)
        if examined.house.entries:
            selection = selection.typed_for(examined.house.latest)
        write_durably(page, render_report(examined, method, log_key, selection).encode())
    raise SystemExit(0 if (report.is_clean if strict else report.ok) else 1)
