"""`hands`: every hand of an export, as CSV."""

from pathlib import Path

import click

from ops.cli._audit import refuse_overwriting_export
from ops.cli._options import EXPORT, brand_option, currency_option, json_option, print_result
from ops.terminal.audit_text import unsigned_notice
from service.domain.markets import Selection
from service.integrity.verify.hand_sheet import write_hands


@click.command()
@click.argument("folder", metavar="DIR", type=EXPORT)
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The CSV file."
)
@brand_option
@currency_option
@json_option
def hands(folder: Path, out: Path, brand: str | None, currency: str | None, as_json: bool) -> None:
    """Write every hand in the export DIR as CSV, with its seeds, cards and payout.

    It writes what the log records, as far as its checkpoints. Run `verify` to learn whether
    that is true.
    """
    refuse_overwriting_export(folder, out)
    written = write_hands(folder, out, Selection(brand, currency))
    left_out = f" {unsigned_notice(written.unsigned)}" if written.unsigned else ""
    text = f"{out} holds {written.hands:,} hands.{left_out}"
    print_result(as_json, text, hands=written.hands, unsigned=written.unsigned)
