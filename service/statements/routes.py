"""The routes by which ops matches a provider's or a wallet's statement."""

from schemas.requests import LostCallRequest
from schemas.statements import ComparisonQuery, ComparisonsQuery, WalletComparisonQuery
from service.clock import END_OF_TIME, Instant
from service.domain.events.player import LostCallBooked
from service.domain.ledger.period import date_of
from service.domain.markets import home_market
from service.http.auth import OPS, OVERSEERS, Role
from service.http.calls import Result, execute
from service.http.routing import CSV, Call, File, Routes, Scoping
from service.reconciliation.standing import BookStatus, Days
from service.refusals import NotFound
from service.reports.lists import download
from service.statements import tables
from service.statements.comparison import Comparer, sample_statement, wallet_market
from service.statements.matching.matching import StatementMismatch
from service.statements.matching.wallet_calls import our_id
from service.statements.reading.cells import MAX_BYTES
from service.statements.reading.header import Preview
from service.statements.rounds import check_lost
from service.statements.tables import ComparisonRecord
from service.views.shapes import InMarket, Page, first_page, shaped

routes = Routes("Reports", allow=OVERSEERS)


class NoSample(NotFound):
    """Only a demo has a sample statement."""


class _Counts(Days, InMarket):
    status: BookStatus
    compared: bool
    sha256: str
    of_wallet: bool
    provider: str | None
    rows: int
    matched: int
    ignored: int
    outside_period: int
    mismatches: int


class Comparison(_Counts):
    id: str | None
    as_of: Instant
    lag: int
    breaks: list[StatementMismatch]
    preview: Preview


class KeptComparison(_Counts):
    id: str
    at: Instant
    by: str
    open_breaks: int


@routes.add(
    "POST /v1/reports/statements", scoping=Scoping.MAIN, query=ComparisonQuery, upload=MAX_BYTES
)
def match_statement(call: Call) -> Comparison:
    """Match a payment provider's statement, CSV or .xlsx, against our transfers.

    The body is the file as it was saved. An ops key's comparison is kept, and its mismatches
    become breaks. An auditor's stores nothing.
    """
    return shaped(Comparison, _comparer(call).compare(call.upload, call.query))


@routes.add(
    "POST /v1/reports/wallet-statements",
    scoping=Scoping.BRAND,
    query=WalletComparisonQuery,
    upload=MAX_BYTES,
)
def match_wallet_statement(call: Call) -> Comparison:
    """Match a wallet's own records, CSV or .xlsx, against our rounds in one brand and currency.

    The body is the file as it was saved, best with the columns `date,id,player,type,amount`. It is
    kept, and raises breaks, as a provider's statement does.
    """
    market = wallet_market(call.casino.house.current(), call.selection)
    return shaped(Comparison, _comparer(call).compare(call.upload, call.query, market))


@routes.add("POST /v1/players/{id}/wallet/lost-calls", allow=OPS, body=LostCallRequest, status=201)
def book_lost_call(call: Call, player_id: str) -> Result:
    """Book a call that the wallet applied and the log lacks, once for each `id`.

    It is an adjustment of the books, so that they agree with the wallet. Nothing is sent to it.
    """
    body, call_id = call.body, our_id(call.body["id"])
    check_lost(call.casino.log, player_id, call_id)
    amount = -body["amount"] if body["type"] == "debit" else body["amount"]
    return execute(call, player_id, LostCallBooked(amount, call_id, body["type"], body["reason"]))


@routes.add("GET /v1/reports/statements", scoping=Scoping.BRAND, query=ComparisonsQuery)
def list_comparisons(call: Call) -> Page[KeptComparison]:
    """The comparisons that were kept, newest first."""
    after = call.query.get("after", END_OF_TIME)
    still_open = {each.found.id for each in call.casino.breaks.open(owed=())}
    home, limit = home_market(call.casino.house.current()), call.query["limit"]
    records = tables.comparisons(call.casino.database, after)
    kept = (each for each in records if call.selection.admits(each.market or home))

    def view(record: ComparisonRecord) -> KeptComparison:
        days = {"from": record.period.first, "to": record.period.last}
        left = len(still_open.intersection(record.breaks))
        return shaped(KeptComparison, record, days, record.market or home, open_breaks=left)

    return first_page(kept, limit, lambda record: record.place, view)


@routes.add("GET /v1/reports/statements/sample", scoping=Scoping.MAIN, also=(CSV,))
def get_sample_statement(call: Call) -> File:
    """In a demo, a statement of the last week's transfers with one mismatch."""
    casino, house = call.casino, call.casino.house.current()
    if not house.demo:
        raise NoSample("This store is no demo. Send your provider's own statement.")
    return download(
        call, "sample-statement", sample_statement(casino.log, house.money, date_of(casino.clock()))
    )


def _comparer(call: Call) -> Comparer:
    casino, actor = call.casino, call.caller.actor if call.caller.role is Role.OPS else None
    now = casino.clock_guard() if actor else casino.clock()
    return Comparer(casino.log, casino.house.current(), casino.players.market_of, now, actor)
