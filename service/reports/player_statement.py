"""One player's statement: every event that moved their gold in a period, with running balances."""

from collections.abc import Callable, Iterator

from service.domain.events.records import Record
from service.domain.ledger.period import Period
from service.domain.ledger.postings import Book, Posting
from service.domain.ledger.totals import Totals
from service.domain.player.state import Player
from service.log.envelope import history_of
from service.projections.ledger.reading import book_at, book_before, postings
from service.reports.report import View
from service.store.log import Log

_TOTALS = ("deposits", "withdrawals", "adjustments", "hands", "stakes", "payouts", "wallet_net")
_STRETCH, _LONGEST_STRETCH = 256, 2**14  # events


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
