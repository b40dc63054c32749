"""The routes by which ops matches a provider's statement."""

from flask import Response

from schemas.paging import page_of
from schemas.statements import Comparison, ComparisonQuery, ComparisonsQuery, KeptComparison
from service.clock import END_OF_TIME
from service.domain.ledger.period import date_of
from service.http.auth import OVERSEERS, Role
from service.http.routing import Call, Routes, Scoping, page
from service.http.views import View
from service.refusals import NotFound
from service.reports.queries import CSV, download
from service.statements.comparison import compare_statement, sample_statement
from service.statements.kept_comparisons import kept_comparisons
from service.statements.reading.cells import MAX_BYTES

routes = Routes("Reports")


class NoSample(NotFound):
    """Only a demo has a sample statement."""


@routes.add(
    "POST /v1/reports/statements",
    allow=OVERSEERS,
    scoping=Scoping.MAIN,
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
    casino = call.casino
    money = casino.house.current().money
    return compare_statement(
        casino.log,
        money,
        casino.clock_guard if actor else casino.clock,
        call.upload,
        call.query,
        actor,
    )


@routes.add(
    "GET /v1/reports/statements",
    allow=OVERSEERS,
    scoping=Scoping.MAIN,
    query=ComparisonsQuery,
    answer=page_of(KeptComparison),
)
def list_comparisons(call: Call) -> View:
    """The comparisons that were kept, newest first."""
    after = call.query.get("after", END_OF_TIME)
    still_open = {each.found.id for each in call.casino.breaks.open()}
    return page(*kept_comparisons(call.casino.database, still_open, after, call.query["limit"]))


@routes.add(
    "GET /v1/reports/statements/sample",
    allow=OVERSEERS,
    scoping=Scoping.MAIN,
    answer=None,
    also=(CSV,),
)
def get_sample_statement(call: Call) -> Response:
    """In a demo, a statement of the last week's transfers with one mismatch."""
    casino, house = call.casino, call.casino.house.current()
    if not house.demo:
        raise NoSample("This store is no demo. Send your provider's own statement.")
    return download(
        "sample-statement", sample_statement(casino.log, house.money, date_of(casino.clock()))
    )
