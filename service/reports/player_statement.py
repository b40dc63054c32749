"""One player's statement: every event that moved their gold in a period, with running balances."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from flask import Response
from msgspec.structs import asdict

from schemas import reports
from schemas.report_queries import PlayerStatementQuery
from service.domain.events.records import Record
from service.domain.ledger.period import Period
from service.domain.ledger.postings import Book, Posting
from service.domain.ledger.totals import Totals
from service.domain.markets import (
    account_market,
    home_market,
)
from service.domain.player.state import Player
from service.http.auth import READS_PLAYER
from service.http.calls import read_player, shown_record
from service.http.paging import first_page
from service.http.routing import Call, Routes, page
from service.http.views import View
from service.log.envelope import history_of
from service.projections.ledger.reading import book_at, book_before, postings
from service.reports.queries import (
    CSV,
    PeriodTooLong,
    csv_answer,
    period_of,
    wants_csv,
)
from service.store.log import Log

routes = Routes("Reports")
MAX_CSV_LINES = 50_000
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
_TOTALS = (
    *("deposits", "withdrawals", "adjustments", "hands", "stakes", "payouts", "wallet_net"),
    *("free_hands", "free_stakes", "free_payouts"),
)
_STRETCH, _LONGEST_STRETCH = 256, 2**14  # events


@routes.add(
    "GET /v1/players/{id}/statement",
    allow=READS_PLAYER,
    query=PlayerStatementQuery,
    answer=reports.PlayerStatement,
    also=(CSV,),
)
def get_player_statement(call: Call, player_id: str) -> View | Response:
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
        return csv_answer(
            f"{player_id}-{period.first}-to-{period.last}",
            _LINE_COLUMNS,
            (line | market for line in lines),
        )
    lines = list(islice(listing(call.query.get("after", 0)), limit + 1))
    about = {"player": player_id, "from": period.first, "to": period.last} | statement.summary()
    return about | market | page(*first_page(lines, limit, lambda line: str(line["seq"])))


class PlayerStatement:
    """`shown` gives an event as the statement's reader may see it."""

    def __init__(
        self, log: Log, player: Player, period: Period, shown: Callable[[Record], Record]
    ) -> None:
        self._log, self._history, self._shown = log, history_of(player.id), shown
        self._opening = book_before(log, self._history, period.start, player.head.seq)
        self._closing = book_before(log, self._history, period.end, player.head.seq)

    def summary(self) -> View:
        before, after = self._opening.totals, self._closing.totals
        totals = {name: getattr(after, name) - getattr(before, name) for name in _TOTALS}
        return {"opening": before.liability, "closing": after.liability, "totals": totals}

    def lines(self, after: int = 0) -> Iterator[View]:
        """The statement's lines after the seq `after`, oldest first."""
        return self._between(min(after, self._closing.seq), self._closing.seq)

    def newest_first(self, before: int = 0) -> Iterator[View]:
        """The lines before the seq `before`, or all, newest first.

        Balances can only be computed forwards, so it reads one stretch at a time and reverses each.
        """
        last, length = min(before - 1, self._closing.seq) if before else self._closing.seq, _STRETCH
        while last > self._opening.seq:
            yield from reversed(list(self._between(last - length, last)))
            last, length = last - length, min(2 * length, _LONGEST_STRETCH)

    def _between(self, after: int, last: int) -> Iterator[View]:
        resumed = after > self._opening.seq
        book = book_at(self._log, self._history, after) if resumed else self._opening.copy()
        for record, posting in postings(self._log, self._history, book, last):
            yield _line(self._shown(record), posting, book)


def _line(record: Record, posting: Posting, book: Book) -> View:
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
