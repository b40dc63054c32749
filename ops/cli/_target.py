"""The options with which `play` and `bots` play each hand in one command."""

import click

from ops.cli._options import options
from ops.terminal.amounts import read_marked
from service.domain.game.tower import FIRST_ROW, LAST_ROW
from service.domain.money import Money
from service.domain.player.commands import Target

target_options = options(
    click.option(
        "--cash-out-at",
        type=click.IntRange(FIRST_ROW, LAST_ROW),
        metavar="ROW",
        help="Play each hand in one command, which cashes out at this row.",
    ),
    click.option(
        "--cash-out-payout",
        metavar="AMOUNT",
        help="The same, at the first row that pays this much, such as 0.45 in euros.",
    ),
)


def read_target(row: int | None, payout: str | None, money: Money) -> Target | None:
    if payout is None:
        return Target(row) if row else None
    if not (amount := read_marked(money, payout)):
        raise click.UsageError("--cash-out-payout must be above 0.")
    return Target(row or LAST_ROW, amount)
