"""`reconcile`: the report, or a provider's or a wallet's statement against the log."""

import gc
from collections.abc import Mapping
from datetime import date
from typing import Any, BinaryIO

import click

from ops.admin.recovery import catch_up
from ops.cli._options import brand_option, currency_option, json_option, print_json
from ops.cli._store import with_casino
from ops.terminal.report_text import comparison_text, report_text
from schemas.statements import DATE_ORDERS, DECIMAL_MARKS, ComparisonQuery, WalletComparisonQuery
from service.casino import Casino
from service.domain.brands import MAIN
from service.domain.events.declaration import Who
from service.domain.ledger.period import DAY, ONE_DAY, Period, date_of
from service.domain.markets import Selection, home_market
from service.reports.reconciliation import report
from service.reports.totals import Books
from service.statements.comparison import Comparer, wallet_market
from service.statements.reading.cells import MAX_BYTES
from service.validation import validated

_EVENTS_SCRUBBED = 200_000
_DAY = "A date, `today` or `yesterday`."


@click.command()
@with_casino
@click.option("--from", metavar="DAY", help=f"{_DAY} By default today, or the statement's first.")
@click.option("--to", metavar="DAY", help=f"{_DAY} By default today, or the statement's last.")
@click.option(
    "--statement", type=click.File("rb"), help="A provider's file, CSV or .xlsx, to match."
)
@click.option(
    "--wallet-statement",
    type=click.File("rb"),
    help="A wallet's file, like date,id,player,type,amount, for one brand and currency.",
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
    wallet_statement: BinaryIO | None,
    as_csv: bool,
    as_json: bool,
    brand: str | None,
    currency: str | None,
    **given: Any,
) -> None:
    """Say whether the books balance, or match a statement. Exits with 1 if anything differs.

    It counts and checks whatever the workers have not, so it needs none to be running.
    """
    house = casino.house.current()
    selection = Selection(brand, currency).typed_for(house)
    file = statement or wallet_statement
    if statement and (wallet_statement or not selection.admits(home_market(house))):
        raise click.UsageError(f"--statement goes alone, for the brand main in {house.currency}.")
    if as_csv and (file or as_json):
        raise click.UsageError("--csv goes with neither a statement nor --json.")
    if given["provider"] and not statement:
        raise click.UsageError("--provider needs --statement.")
    if not file and any(given[name] for name in given.keys() - {"from", "to"}):
        raise click.UsageError(
            "--column, --word, --date-order and --decimal-mark need a statement."
        )
    wallet = wallet_market(house, selection) if wallet_statement else None
    zone = Selection(brand or MAIN).time_zone(house) if file else selection.time_zone(house)
    today = date_of(casino.clock(), zone)
    for end in ("from", "to"):
        given[end] = _date_meant(given[end], today)
    query = WalletComparisonQuery() if wallet else ComparisonQuery()
    asked = validated(query, {name: value for name, value in given.items() if value})
    casino.attachment.attach()
    catch_up(casino)
    if file:
        gc.disable()  # a large file makes a million objects, and no cycle among them
        click.get_current_context().call_on_close(gc.enable)
        now, actor = casino.clock_guard(), Who.RECONCILE.value
        comparer = Comparer(casino.log, house, casino.players.market_of, now, actor)
        result: Mapping[str, Any] = comparer.compare(file.read(MAX_BYTES + 1), asked, wallet)
    else:
        _check(casino)
        period = Period.asked(asked.get("first"), asked.get("last"), today)
        books = Books(casino.database, house, casino.standing(), selection, period)
        result = report(books)
    if as_csv:
        click.echo(books.csv(DAY), nl=False)
    elif as_json:
        print_json(result)
    else:
        click.echo(comparison_text(result) if file else report_text(result))
    if result["status"] != "balanced":
        raise SystemExit(1)


def _date_meant(day: str | None, today: date) -> str | None:
    named = {"today": str(today), "yesterday": str(today - ONE_DAY)}
    return day and named.get(day.lower(), day)


def _check(casino: Casino) -> None:
    """Run every check now. The scrub is first, as it may make the verifier read a shard again."""
    casino.scrubber.scrub(_EVENTS_SCRUBBED)
    catch_up(casino)
    casino.sweeper.sweep_all()
