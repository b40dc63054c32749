"""One player's statement: every event that moved their gold in a period, with running balances."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import TypedDict

from msgspec.structs import asdict

from schemas.report_queries import PlayerStatementQuery
from service.clock import Instant
from service.domain.events.records import Record
from service.domain.ledger.period import Period
from service.domain.ledger.postings import Book, Posting
from service.domain.ledger.totals import Totals
from service.domain.markets import account_market, home_market
from service.domain.player.state import Player
from service.http.auth import READS_PLAYER
from service.http.calls import read_player, shown_record
from service.http.routing import Call, File, Routes
from service.log.envelope import history_of
from service.projections.ledger.reading import book_at, book_before, postings
from service.reconciliation.standing import Days
from service.reports.lists import rows_as_csv, wants_csv
from service.reports.queries import PeriodTooLong, period_of
from service.reports.totals import PlayerTotals
from service.store.log import Log
from service.views.shapes import InMarket, fields_of, first_page, shaped

routes = Routes("Reports")
MAX_CSV_LINES = 50_000
_STRETCH, _LONGEST_STRETCH = 256, 2**14  # events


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


class PlayerStatementView(Days, InMarket):
    player: str
    opening: int
    closing: int
    totals: PlayerTotals
    items: list[PlayerStatementLine]
    next: str | None


@routes.add("GET /v1/players/{id}/statement", allow=READS_PLAYER, query=PlayerStatementQuery)
def get_player_statement(call: Call, player_id: str) -> PlayerStatementView | File:
    """Every move of the player's gold in a period, in `order`. The CSV holds all its pages."""
    player, shown = read_player(call, player_id), partial(shown_record, call)
    period, limit = period_of(call, player.time_zone), call.query["limit"]
    market = asdict(account_market(home_market(call.casino.house.last_known()), player))
    statement = PlayerStatement(call.casino.log, player, period, shown)
    listing = statement.lines if call.query["order"] == "oldest" else statement.newest_first
    if wants_csv(call):
        lines = list(islice(listing(), MAX_CSV_LINES + 1))
        if len(lines) > MAX_CSV_LINES:
            raise PeriodTooLong(
                f"A file may hold {MAX_CSV_LINES:,} lines. Ask for fewer days, or read the JSON."
            )
        name, columns = (
            f"{player_id}-{period.first}-to-{period.last}",
            fields_of(PlayerStatementLine),
        )
        return rows_as_csv(call, name, columns, ({**line, **market} for line in lines))
    listed = listing(call.query.get("after", 0))
    found = first_page(listed, limit, lambda line: str(line["seq"]), lambda line: line)
    about = {"player": player_id, "from": period.first, "to": period.last}
    return shaped(PlayerStatementView, about, statement.summary(), market, found)


class PlayerStatement:
    """`shown` gives an event as the statement's reader may see it."""

    def __init__(
        self, log: Log, player: Player, period: Period, shown: Callable[[Record], Record]
    ) -> None:
        self._log, self._history, self._shown = log, history_of(player.id), shown
        self._opening = book_before(log, self._history, period.start, player.head.seq)
        self._closing = book_before(log, self._history, period.end, player.head.seq)

    def summary(self) -> dict[str, object]:
        before, after = self._opening.totals, self._closing.totals
        names = fields_of(PlayerTotals)
        totals = {name: getattr(after, name) - getattr(before, name) for name in names}
        return {"opening": before.liability, "closing": after.liability, "totals": totals}

    def lines(self, after: int = 0) -> Iterator[PlayerStatementLine]:
        """The statement's lines after the seq `after`, oldest first."""
        return self._between(min(after, self._closing.seq), self._closing.seq)

    def newest_first(self, before: int = 0) -> Iterator[PlayerStatementLine]:
        """The lines before the seq `before`, or all, newest first.

        Balances can only be computed forwards, so it reads one stretch at a time and reverses each.
        """
        last, length = min(before - 1, self._closing.seq) if before else self._closing.seq, _STRETCH
        while last > self._opening.seq:
            yield from reversed(list(self._between(last - length, last)))
            last, length = last - length, min(2 * length, _LONGEST_STRETCH)

    def _between(self, after: int, last: int) -> Iterator[PlayerStatementLine]:
        resumed = after > self._opening.seq
        book = book_at(self._log, self._history, after) if resumed else self._opening.copy()
        for record, posting in postings(self._log, self._history, book, last):
            yield _line(self._shown(record), posting, book)


def _line(record: Record, posting: Posting, book: Book) -> PlayerStatementLine:
    """`amount` is the change in what the player can spend, here or in their wallet."""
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
