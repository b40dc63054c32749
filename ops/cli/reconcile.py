"""`reconcile`: the report, or a provider's statement against the log."""

from datetime import date
from typing import Any, BinaryIO

import click

from ops.admin.recovery import catch_up
from ops.admin.upgrade import open_database
from ops.cli._options import brand_option, currency_option, json_option, print_json
from ops.cli._store import with_casino
from ops.terminal.report_text import comparison_text, report_text
from schemas.statements import DATE_ORDERS, DECIMAL_MARKS, ComparisonQuery
from service.casino import Casino
from service.domain.ledger.period import DAY, ONE_DAY, Period, date_of
from service.domain.markets import (
    Selection,
    home_market,
)
from service.reports.reconciliation import report
from service.reports.standing import Standing
from service.reports.totals import series_csv
from service.statements.comparison import compare_statement
from service.statements.reading.cells import MAX_BYTES
from service.validation import validated

_EVENTS_SCRUBBED = 200_000
ACTOR = "system:reconcile"
_DAY = "A date, `today` or `yesterday`."


@click.command()
@with_casino
@click.option("--from", metavar="DAY", help=f"{_DAY} By default today, or the statement's first.")
@click.option("--to", metavar="DAY", help=f"{_DAY} By default today, or the statement's last.")
@click.option(
    "--statement", type=click.File("rb"), help="A provider's file, CSV or .xlsx, to match."
)
@click.option("--provider", help="Match only the transfers made through this provider.")
@click.option(
    "--column",
    multiple=True,
    metavar="FIELD:NAME",
    help="A column's name in the statement. Repeatable.",
)
@click.option(
    "--word",
    multiple=True,
    metavar="MEANING:WORD",
    help="What a type or status in the statement means. Repeatable.",
)
@click.option("--date-order", type=click.Choice(DATE_ORDERS), help="How to read 03/04/2026.")
@click.option("--decimal-mark", type=click.Choice(DECIMAL_MARKS), help="How to read 1.500.")
@click.option("--csv", "as_csv", is_flag=True, help="Print the totals by day and table as CSV.")
@brand_option
@currency_option
@json_option
def reconcile(
    casino: Casino,
    statement: BinaryIO | None,
    as_csv: bool,
    as_json: bool,
    brand: str | None,
    currency: str | None,
    **given: Any,
) -> None:
    """Say whether the books balance, or match a statement. Exits with 1 if anything differs.

    It counts and checks whatever the workers have not, so it needs none to be running.
    """
    selection, house = Selection(brand, currency), casino.house.current()
    selection.check(house)
    if statement and not selection.admits(home_market(house)):
        raise click.UsageError(f"Statements are for the brand main in {house.currency} alone.")
    today = date_of(casino.clock(), "UTC" if statement else selection.time_zone(house))
    for end in ("from", "to"):
        given[end] = _date_meant(given[end], today)
    asked = validated(ComparisonQuery(), {name: value for name, value in given.items() if value})
    if as_csv and (statement or as_json):
        raise click.UsageError("--csv goes with neither --statement nor --json.")
    if not statement and any(given[name] for name in given.keys() - {"from", "to"}):
        raise click.UsageError(
            "--provider, --column, --word, --date-order and --decimal-mark need --statement."
        )
    open_database(casino)
    catch_up(casino)
    if statement:
        file = statement.read(MAX_BYTES + 1)
        result = compare_statement(casino.log, house.money, casino.clock_guard, file, asked, ACTOR)
    else:
        _check(casino)
        period = Period.asked(asked.get("first"), asked.get("last"), today)
        standing = Standing(casino)
        result = report(casino.database, house, standing, selection, period)
    if as_csv:
        click.echo(series_csv(casino.database, house, standing, selection, period, DAY), nl=False)
    elif as_json:
        print_json(result)
    else:
        click.echo(comparison_text(result, house.money) if statement else report_text(result))
    if result["status"] != "balanced":
        raise SystemExit(1)


def _date_meant(day: str | None, today: date) -> str | None:
    named = {"today": str(today), "yesterday": str(today - ONE_DAY)}
    return day and named.get(day.lower(), day)


def _check(casino: Casino) -> None:
    """The scrub comes first: where it finds a change, the verifier must read that shard again."""
    casino.scrubber.scrub(_EVENTS_SCRUBBED)
    catch_up(casino)
    casino.sweeper.sweep_all()
