"""Posting events to the ledger.

This shares no arithmetic with `evolve`, which keeps the balances that the API serves. That is what
makes the two worth comparing. Like `evolve` it judges nothing: a wrong payout is posted as paid.
"""

from collections import defaultdict
from collections.abc import Iterable
from heapq import nlargest
from typing import assert_never

from msgspec import Struct, field
from msgspec.structs import replace

from service.domain.events import player as events
from service.domain.events.house import HouseEvent
from service.domain.events.records import Event, Record
from service.domain.game.tower import Outcome
from service.domain.ledger.period import DAY, quarter_of
from service.domain.ledger.totals import NO_TABLE, ByTable, Totals
from service.log.envelope import PLAYER

LARGEST_WINS = 10


class Book(Struct, array_like=True, gc=False):
    """One history's part of the ledger, up to its event `seq`, which fell on `day`."""

    seq: int = 0
    day: str = ""
    table: str = NO_TABLE
    totals: Totals = field(default_factory=Totals)

    @property
    def open_stake(self) -> int:
        return self.totals.bets - self.totals.stakes

    def copy(self) -> "Book":
        return replace(self, totals=replace(self.totals))


class SettledHand(Struct, frozen=True, gc=False):
    player: str
    number: int
    table: str
    stake: int
    payout: int
    outcome: Outcome
    settled_at: str


class Posting(Struct, frozen=True, gc=False):
    """What one event adds to the totals of its player, and to those of its table."""

    table: str
    amounts: tuple[tuple[str, int], ...]

    def add_to(self, totals: Totals) -> None:
        for name, amount in self.amounts:
            before = getattr(totals, name)
            setattr(totals, name, max(before, amount) if name == "largest_win" else before + amount)


def post(book: Book, record: Record) -> Posting | None:
    """Bring `book` up to its next `record`. Returns its posting, if it moved any gold."""
    posting = _posting(book, record.data)
    book.seq, book.day = book.seq + 1, record.at[:DAY]
    if posting:
        posting.add_to(book.totals)
        book.table = posting.table or book.table
    return posting


def _posting(book: Book, event: Event) -> Posting | None:
    match event:
        case events.RowDealt() | events.SeedCommitted() | events.CashedOut():  # the commonest
            return None
        case events.BetPlaced(table=table, stake=stake):
            return Posting(table, (("bets", stake), *_funding(event)))
        case events.HandSettled():
            amounts = _settlement(book.open_stake, event)
            if event.credit is not None:
                amounts += (("wallet_dues", event.payout),)
            return Posting(book.table, amounts)
        case events.BetFailed(table=table, stake=stake):
            # A wallet that did not refuse may hold the stake, so the books take it as debited.
            amounts = (("wallet_debits", stake), ("wallet_dues", stake))
            return None if event.rollback is None else Posting(table, amounts)
        case events.WalletConfirmed() | events.SettledByOtherMeans():
            return Posting(book.table, (("wallet_returns", event.amount),))
        case events.Deposited(amount):
            return Posting(NO_TABLE, (("deposits", amount),))
        case events.Withdrawn(amount):
            return Posting(NO_TABLE, (("withdrawals", amount),))
        case events.Adjusted(amount):
            return Posting(NO_TABLE, (("adjustments", amount),))
        case events.BoughtIn(table, amount):
            return Posting(table, (("buy_ins", amount),))
        case events.LeftTable(table, amount):
            return Posting(table, (("departures", amount),))
        case (
            events.BetRequested()
            | events.WalletBalanceReported()
            | events.WalletAlreadyClosed()
            | events.WalletConfirmedLate()
            | events.AccountOpened()
            | events.HandVoided()
            | events.Control()
        ):
            return None
        case _ if isinstance(event, HouseEvent):
            return None
        case _:
            assert_never(event)


def _funding(bet: events.BetPlaced) -> tuple[tuple[str, int], ...]:
    match bet.funds:
        case events.Funds.STACK:
            return ()
        case events.Funds.WALLET:
            return (("wallet_debits", bet.stake),)


def _settlement(stake: int, settled: events.HandSettled) -> tuple[tuple[str, int], ...]:
    void = settled.outcome is Outcome.VOID
    return (
        ("stakes", stake),
        ("payouts", settled.payout),
        ("hands", 1),
        ("voids", void),
        ("jackpots", settled.outcome is Outcome.JACKPOT),
        ("largest_win", settled.payout if settled.payout > stake and not void else 0),
    )


class Journal:
    """Posts a run of one shard's events, and gathers what they add to that shard's ledger."""

    def __init__(self, books: dict[str, Book]) -> None:
        self.books = books
        self.hands: list[tuple[int, SettledHand]] = []  # each with its position
        self.day_ends: list[tuple[str, Book]] = []  # each book as a day's last event left it
        self.quarters: dict[str, ByTable] = defaultdict(lambda: defaultdict(Totals))

    def post(self, position: int, record: Record) -> None:
        book = self.books[record.history]
        if book.seq and not record.at.startswith(book.day):
            self.day_ends.append((record.history, book.copy()))
        if isinstance(event := record.data, events.HandSettled):
            player = record.history.removeprefix(PLAYER)
            hand = SettledHand(
                player,
                event.hand,
                book.table,
                book.open_stake,
                event.payout,
                event.outcome,
                record.at,
            )
            self.hands.append((position, hand))
        if posting := post(book, record):
            posting.add_to(self.quarters[quarter_of(record.at)][posting.table])

    def wins(self) -> dict[str, list[SettledHand]]:
        """The hands that paid more than their stake, by day."""
        days = defaultdict(list)
        for _, hand in self.hands:
            if hand.payout > hand.stake and hand.outcome is not Outcome.VOID:
                days[hand.settled_at[:DAY]].append(hand)
        return days


def largest(wins: Iterable[SettledHand]) -> list[SettledHand]:
    """Ties are settled by time and name, so that batching never changes the result."""
    return nlargest(
        LARGEST_WINS, wins, lambda win: (win.payout, win.settled_at, win.player, win.number)
    )
