"""The options with which `init` and `up` create a store."""

import click

from ops.cli._options import FILE, currency_options, options
from service.domain.events.house import MAX_SHARDS

charter_options = options(
    click.option("--demo", is_flag=True, help="Create the store with guests and play gold."),
    click.option("--shards", type=click.IntRange(1, MAX_SHARDS), default=16),
    currency_options,
    click.option(
        "--tables",
        type=FILE,
        help="A table file for the new store, in place of the five default tables.",
    ),
    click.option("--brands", type=FILE, help="A brand file for the new store."),
)
