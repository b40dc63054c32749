"""Statements: a provider's, which we match, and a player's, which we write."""

from functools import partial
from itertools import islice

from flask import Response

from schemas import reports
from schemas.paging import page_of
from schemas.report_queries import PlayerStatementQuery
from schemas.statements import Comparison, ComparisonQuery, ComparisonsQuery, KeptComparison
from service.clock import END_OF_TIME
from service.http.auth import OVERSEERS, READS_PLAYER, Role
from service.http.calls import read_player, shown_record
from service.http.paging import first_page
from service.http.routing import Call, Routes, page
from service.http.views import View
from service.refusals import NotFound
from service.reports.player_statement import PlayerStatement
from service.reports.queries import CSV, csv_answer, download, period_of, wants_csv
from service.reports.report import PeriodTooLong
from service.statements.comparison import compare_statement, sample_statement
from service.statements.kept_comparisons import kept_comparisons
from service.statements.reading.cells import MAX_BYTES

MAX_CSV_LINES = 50_000

routes = Routes("Reports")
_LINE_COLUMNS = (
    "at",
    "seq",
    "type",
    "table",
    "hand",
    "reference",
    "amount",
    "purse",
    "stack",
    "in_play",
)


class NoSample(NotFound):
    """Only a demo has a sample statement."""


@routes.add(
    "POST /v1/reports/statements",
    allow=OVERSEERS,
    query=ComparisonQuery,
    upload=MAX_BYTES,
    answer=Comparison,
)
def match_statement(call: Call) -> View:
    """Match a payment provider's statement, CSV or .xlsx, against our transfers.

    The body is the file as it was saved. An ops key's comparison is kept, and its mismatches
    become breaks. An auditor's stores nothing.
    """
    actor = call.caller.actor if call.caller.role is Role.OPS else None
    return compare_statement(call.casino, call.upload, call.query, actor)


@routes.add(
    "GET /v1/reports/statements",
    allow=OVERSEERS,
    query=ComparisonsQuery,
    answer=page_of(KeptComparison),
)
def list_comparisons(call: Call) -> View:
    """The comparisons that were kept, newest first."""
    after = call.query.get("after", END_OF_TIME)
    return page(*kept_comparisons(call.casino, after, call.query["limit"]))


@routes.add("GET /v1/reports/statements/sample", allow=OVERSEERS, answer=None, also=(CSV,))
def get_sample_statement(call: Call) -> Response:
    """In a demo, a statement of the last week's transfers with one mismatch."""
    if not call.casino.house.current().demo:
        raise NoSample("This store is no demo. Send your provider's own statement.")
    return download("sample-statement", sample_statement(call.casino))


@routes.add(
    "GET /v1/players/{id}/statement",
    allow=READS_PLAYER,
    query=PlayerStatementQuery,
    answer=reports.PlayerStatement,
    also=(CSV,),
)
def get_player_statement(call: Call, player_id: str) -> View | Response:
    """Every move of the player's gold in a period, in `order`. The CSV holds all its pages."""
    period, limit = period_of(call), call.query["limit"]
    player, shown = read_player(call, player_id), partial(shown_record, call)
    statement = PlayerStatement(call.casino.log, player, period, shown)
    listing = statement.lines if call.query["order"] == "oldest" else statement.newest_first
    if wants_csv(call):
        lines = list(islice(listing(), MAX_CSV_LINES + 1))
        if len(lines) > MAX_CSV_LINES:
            raise PeriodTooLong(
                f"A file may hold {MAX_CSV_LINES:,} lines. Ask for fewer days, or read the JSON."
            )
        return csv_answer(
            call, f"{player_id}-{period.first}-to-{period.last}", _LINE_COLUMNS, lines
        )
    lines = list(islice(listing(call.query.get("after", 0)), limit + 1))
    about = {"player": player_id, "from": period.first, "to": period.last} | statement.summary()
    return about | page(*first_page(lines, limit, lambda line: str(line["seq"])))
