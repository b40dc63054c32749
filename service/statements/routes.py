"""The routes by which ops matches a provider's or a wallet's statement."""

from flask import Response

from schemas.answers import Result
from schemas.paging import page_of
from schemas.statements import (
    Comparison,
    ComparisonQuery,
    ComparisonsQuery,
    KeptComparison,
    WalletComparisonQuery,
)
from schemas.wallet import LostCallRequest
from service.clock import END_OF_TIME
from service.domain.events.player import LostCallBooked
from service.domain.ledger.period import date_of
from service.domain.markets import home_market
from service.http.auth import OPS, OVERSEERS, Role
from service.http.calls import execute
from service.http.routing import Call, Routes, Scoping, page
from service.http.views import View
from service.refusals import NotFound
from service.reports.queries import CSV, download
from service.statements.comparison import Comparer, sample_statement, wallet_market
from service.statements.kept_comparisons import kept_comparisons
from service.statements.matching.wallet_calls import our_id
from service.statements.reading.cells import MAX_BYTES
from service.statements.rounds import check_lost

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
    return _comparer(call).compare(call.upload, call.query)


@routes.add(
    "POST /v1/reports/wallet-statements",
    allow=OVERSEERS,
    scoping=Scoping.BRAND,
    query=WalletComparisonQuery,
    upload=MAX_BYTES,
    answer=Comparison,
)
def match_wallet_statement(call: Call) -> View:
    """Match a wallet's own records, CSV or .xlsx, against our rounds in one brand and currency.

    The body is the file as it was saved, best with the columns `date,id,player,type,amount`. It is
    kept, and raises breaks, as a provider's statement does.
    """
    market = wallet_market(call.casino.house.current(), call.selection)
    return _comparer(call).compare(call.upload, call.query, market)


@routes.add(
    "POST /v1/players/{id}/wallet/lost-calls",
    allow=OPS,
    body=LostCallRequest,
    answer=Result,
    status=201,
)
def book_lost_call(call: Call, player_id: str) -> View:
    """Book a call that the wallet applied and the log lacks, once for each `id`.

    It is an adjustment of the books, so that they agree with the wallet. Nothing is sent to it.
    """
    body, call_id = call.body, our_id(call.body["id"])
    check_lost(call.casino.log, player_id, call_id)
    amount = -body["amount"] if body["type"] == "debit" else body["amount"]
    return execute(call, player_id, LostCallBooked(amount, call_id, body["type"], body["reason"]))


@routes.add(
    "GET /v1/reports/statements",
    allow=OVERSEERS,
    scoping=Scoping.BRAND,
    query=ComparisonsQuery,
    answer=page_of(KeptComparison),
)
def list_comparisons(call: Call) -> View:
    """The comparisons that were kept, newest first."""
    after = call.query.get("after", END_OF_TIME)
    still_open = {each.found.id for each in call.casino.breaks.open()}
    home, limit = home_market(call.casino.house.current()), call.query["limit"]
    return page(
        *kept_comparisons(call.casino.database, home, call.selection, still_open, after, limit)
    )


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


def _comparer(call: Call) -> Comparer:
    casino, actor = call.casino, call.caller.actor if call.caller.role is Role.OPS else None
    now = casino.clock_guard() if actor else casino.clock()
    return Comparer(casino.log, casino.house.current(), casino.players.market_of, now, actor)
