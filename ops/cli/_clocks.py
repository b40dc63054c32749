"""The option that says how far apart the house's clocks may have been."""

import click

from service.domain.audit.timing import CLOCK_ALLOWANCE

_YEAR = 366 * 24 * 3600

clock_allowance_option = click.option(
    "--clock-allowance",
    type=click.IntRange(1, _YEAR),
    default=CLOCK_ALLOWANCE,
    metavar="SECONDS",
    help="How far the times of events may disagree before that is a fault.",
)
