"""`brands`: record the brands of a file in the house's history, and show their rules."""

from typing import BinaryIO

import click

from ops.cli._options import json_option, print_result
from ops.cli._store import reason_option, with_casino
from ops.terminal.brand_text import brands_text
from service.casino import Casino
from service.domain.brands import MAIN
from service.domain.events.declaration import Who
from service.domain.house.decide import ApplyBrands, decide, supposing
from service.store.files.brand_file import read_brands
from service.store.files.toml_file import MAX_FILE_BYTES
from service.wallet.wallets import option_for


@click.group()
def brands() -> None:
    """Open, change and withdraw brands and their currencies."""


@brands.command()
@click.argument("file", type=click.File("rb"))
@with_casino
@reason_option(default="brands apply")
@click.option("--dry-run", is_flag=True, help="Check the file and print its rules. Record nothing.")
@json_option
def apply(casino: Casino, file: BinaryIO, reason: str, dry_run: bool, as_json: bool) -> None:
    """Record the new and changed brands in FILE, all or none. Others stay as they are.

    An entry is the whole of its brand: a rule that it leaves out is off, and a currency or table
    that it leaves out is withdrawn. `withdrawn = true` withdraws the brand.
    """
    before = casino.house.current()
    command = ApplyBrands(read_brands(file.read(MAX_FILE_BYTES + 1), before.currencies), reason)
    after = supposing(before, *decide(before, command))
    if not dry_run:
        casino.house.execute(command, Who.BRANDS.value)
        casino.house.wait_until_known()
    named = [brand.id for brand in command.brands]
    changed = [each for each in named if after.brands[each] != before.brands.get(each)]
    done = f"{'Would record' if dry_run else 'Recorded'} {', '.join(changed)}."
    text = f"{brands_text(after, named)}\n\n{done if changed else 'Nothing to change.'}"
    for brand in command.brands:
        if brand.id not in (MAIN, *casino.wallets.urls) and not brand.withdrawn:
            how = f"Start the servers with {option_for(brand.id)} and its secret."
            text += f"\n{brand.id} has no wallet yet. {how}"
    print_result(as_json, text, changed=changed, brands=[after.brands[each] for each in named])


@brands.command("list")
@with_casino
@json_option
def list_brands(casino: Casino, as_json: bool) -> None:
    """Print every brand's rules."""
    house = casino.house.current()
    print_result(as_json, brands_text(house, house.brands), brands=list(house.brands.values()))
