"""A par sheet as a person reads it."""

from collections.abc import Iterable

import click
from rich import box
from rich.console import Console
from rich.table import Column, Table

from service.domain.odds.par.sheet import Band, Chances, ParSheet


def print_sheet(sheet: ParSheet) -> None:
    best, largest = sheet.best_return, sheet.largest_payout
    click.echo(f"{sheet.rules}, {sheet.copies} copies, {sheet.heroes} Heroes, par {sheet.par}\n")
    click.secho(f"Return to a best player  {best.low:.2%} to {best.high:.2%}", bold=True)
    click.echo(f"                         {sheet.confidence:.0%} confidence, {sheet.hands:,} hands")
    click.echo(f"House edge               {_edge(sheet)}")
    click.echo(f"Smallest par with edge   {sheet.smallest_par}")
    click.echo(f"Standard deviation       {sheet.payouts.standard_deviation:.2f} stakes")
    click.echo(f"Largest payout           {largest.stakes:,.2f} stakes, {largest.points:,} points")
    click.echo(f"                         {largest.cards}")
    for table in (_rows(sheet), _payouts(sheet), _strategies(sheet)):
        Console().print("", table)
    click.echo("\nPayouts are rounded down, so a stake that is no multiple of par returns less.")
    click.echo("For this game's entry in a table file:\n")
    click.echo(f"best_return.low = {best.low}\nbest_return.high = {best.high}")
    click.echo(f"best_return.volatility = {sheet.payouts.standard_deviation:.2f}")
    click.echo(f'best_return.command = "{best.command}"')


def _edge(sheet: ParSheet) -> str:
    best = sheet.best_return
    if best.high < 1:
        return f"{1 - best.high:.2%} or more"
    doubt = "none: a best player wins" if best.low > 1 else "not shown: a best player may win"
    return click.style(f"{doubt} in the long run", fg="red")


def _rows(sheet: ParSheet) -> Table:
    chances: dict[str, Chances] = {f"Row {row.row} stands": row for row in sheet.rows}
    chances["Jackpot"] = sheet.jackpot_rate
    lines = ((name, f"{c.best_play:.3%}", f"{c.always_dealing:.3%}") for name, c in chances.items())
    return _table(("Chance", "Best play", "Always dealing"), lines)


def _payouts(sheet: ParSheet) -> Table:
    bands = [(_band(band), f"{band.chance:.3%}") for band in sheet.payouts.bands]
    nothing = ("nothing", f"{sheet.payouts.nothing:.3%}")
    return _table(("Best play is paid, in stakes", "Chance"), [nothing, *bands])


def _band(band: Band) -> str:
    if band.below is None:
        return f"{band.least} or more"
    return f"{band.least} to under {band.below}" if band.least else f"under {band.below}"


def _strategies(sheet: ParSheet) -> Table:
    lines = ((s.name, f"{s.mean_return:.1%}", f"{s.margin:.1%}") for s in sheet.strategies)
    return _table(("Simple strategy", "Return", "Give or take"), lines)


def _table(headings: tuple[str, ...], lines: Iterable[tuple[str, ...]]) -> Table:
    label, *figures = headings
    table = Table(
        label,
        *(Column(name, justify="right") for name in figures),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
    )
    for line in lines:
        table.add_row(*line)
    return table
