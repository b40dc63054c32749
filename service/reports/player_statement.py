"""One player's statement: every event that moved their gold in a period, with running balances."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, TypedDict

from msgspec.structs import asdict

from schemas.report_queries import PlayerStatementQuery
from service.clock import Instant
from service.domain.events.records import Record
from service.domain.ledger.postings import Book, Posting
from service.domain.ledger.totals import Totals
from service.domain.markets import account_market, home_market
from service.http.auth import READS_PLAYER
from service.http.calls import read_player, shown_record
from service.http.routing import Call, File, Routes
from service.log.envelope import history_of
from service.projections.ledger.reading import book_at, book_before, postings
from service.reconciliation.standing import Days
from service.reports.lists import rows_as_csv, wants_csv
from service.reports.queries import PeriodTooLong, period_of
from service.reports.totals import PlayerTotals
from service.views.shapes import InMarket, fields_of, first_page, shaped

routes = Routes("Reports")
MAX_CSV_LINES = 50_000
_EVENTS_A_LINE, _LONGEST_STRETCH = 5, 2**14


class PlayerStatementLine(TypedDict):
    at: Instant
    seq: int
    type: str
    table: str | None
    hand: int | None
    reference: str | None
    amount: int
    purse: int
    stack: int
    in_play: int


class PlayerStatement(Days, InMarket):
    player: str
    opening: int
    closing: int
    totals: PlayerTotals
    items: list[PlayerStatementLine]
    next: str | None


@routes.add("GET /v1/players/{id}/statement", allow=READS_PLAYER, query=PlayerStatementQuery)
def get_player_statement(call: Call, player_id: str) -> PlayerStatement | File:
    """Every move of the player's gold in a period, in `order`. The CSV holds all its pages."""
    player, log, history = read_player(call, player_id), call.casino.log, history_of(player_id)
    period, limit = period_of(call, player.time_zone), call.query["limit"]
    market = asdict(account_market(home_market(call.casino.house.last_known()), player))
    opening = book_before(log, history, period.start, player.head.seq)
    closing = book_before(log, history, period.end, player.head.seq)

    def between(after: int, last: int) -> Iterator[PlayerStatementLine]:
        book = book_at(log, history, after) if after > opening.seq else opening.copy()
        for record, posting in postings(log, history, book, last):
            yield _line(shown_record(call, record), posting, book)

    cursor = 0 if wants_csv(call) else call.query.get("after", 0)
    if call.query["order"] == "oldest":
        lines = between(min(cursor, closing.seq), closing.seq)
    else:
        # Balances can only be computed forwards, so each stretch is read and then reversed.
        last = min(cursor - 1, closing.seq) if cursor else closing.seq
        stretches = _backwards(opening.seq, last, limit * _EVENTS_A_LINE)
        lines = (line for each in stretches for line in reversed(list(between(*each))))
    if wants_csv(call):
        return _csv(call, f"{player_id}-{period.first}-to-{period.last}", lines, market)
    before, after, names = opening.totals, closing.totals, fields_of(PlayerTotals)
    return shaped(
        PlayerStatement,
        {"player": player_id, "from": period.first, "to": period.last, **market},
        first_page(lines, limit, lambda line: str(line["seq"]), lambda line: line),
        opening=before.liability,
        closing=after.liability,
        totals={name: getattr(after, name) - getattr(before, name) for name in names},
    )


def _backwards(start: int, last: int, length: int) -> Iterator[tuple[int, int]]:
    """Ever longer ranges of seqs, as (after, through), from `last` back to `start`."""
    while last > start:
        yield last - length, last
        last, length = last - length, min(2 * length, _LONGEST_STRETCH)


def _csv(
    call: Call, name: str, lines: Iterator[PlayerStatementLine], market: dict[str, Any]
) -> File:
    rows = [{**line, **market} for line in islice(lines, MAX_CSV_LINES + 1)]
    if len(rows) > MAX_CSV_LINES:
        raise PeriodTooLong(
            f"A file may hold {MAX_CSV_LINES:,} lines. Ask for fewer days, or read the JSON."
        )
    return rows_as_csv(call, name, fields_of(PlayerStatementLine), rows)


def _line(record: Record, posting: Posting, book: Book) -> PlayerStatementLine:
    """A statement's line. `amount` is the change in what the player can spend, wherever it is."""
    posting.add_to(moved := Totals())
    references = (getattr(record.data, name, None) for name in ("reference", "id", "debit"))
    purse, stack, in_play = book.totals.holdings
    return {
        "seq": book.seq,
        "at": record.at,
        "type": record.type,
        "amount": sum(moved.holdings[:2]) - moved.wallet_net,
        "purse": purse,
        "stack": stack,
        "in_play": in_play,
        "table": posting.table or None,
        "hand": getattr(record.data, "hand", None),
        "reference": next(filter(None, references), None),
    }
