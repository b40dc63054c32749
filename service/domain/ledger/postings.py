"""Posting events to the ledger.

This shares no arithmetic with `evolve`, which keeps the balances that the API serves. That is what
makes the two worth comparing. Like `evolve` it judges nothing: a wrong payout is posted as paid.
"""

from collections import defaultdict
from collections.abc import Iterable
from heapq import nlargest
from typing import NamedTuple, assert_never

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from service.clock import local_day
from service.domain.events import player as events
from service.domain.events.house import HouseEvent
from service.domain.events.records import Event, Record
from service.domain.game.tower import Outcome
from service.domain.ledger.period import quarter_of
from service.domain.ledger.totals import NO_TABLE, ByTable, LedgerAccount, Totals
from service.domain.markets import Market, account_market
from service.log.envelope import PLAYER

LARGEST_WINS = 10


class Book(Struct, array_like=True, gc=False):
    """One history's part of the ledger, up to its event `seq`, which fell on the local `day`."""

    seq: int = 0
    day: str = ""
    table: str = NO_TABLE
    totals: Totals = field(default_factory=Totals)
    opened: events.AccountOpened = field(default_factory=events.AccountOpened)
    free: str | None = None  # the grant of the latest hand

    @property
    def open_stake(self) -> int:
        totals = self.totals
        return totals.bets - totals.stakes + totals.free_bets - totals.free_stakes

    def copy(self) -> "Book":
        return replace(self, totals=replace(self.totals))


DayEnds = list[tuple[str, Book]]  # each history's book as a day's last event left it


class SettledHand(Struct, frozen=True, gc=False):
    player: str
    number: int
    table: str
    stake: int
    payout: int
    outcome: Outcome
    settled_at: str
    brand: str
    currency: str
    decimals: int
    free: str | None = None  # the reference of the grant, if this was a free round


class Posting(Struct, frozen=True, gc=False):
    """What one event adds to the totals of its player, and to those of its table."""

    table: str
    amounts: tuple[tuple[str, int], ...]

    def add_to(self, totals: Totals) -> None:
        for name, amount in self.amounts:
            before = getattr(totals, name)
            setattr(totals, name, max(before, amount) if name == "largest_win" else before + amount)


def post(book: Book, record: Record, day_ends: DayEnds | None = None) -> Posting | None:
    """Bring `book` up to its next `record`. Returns its posting, if it moved any gold.

    If the record begins another day, a copy of the book as it was is added to `day_ends`.
    """
    if not book.seq and isinstance(record.data, events.AccountOpened):
        book.opened = record.data
    day = local_day(record.at, book.opened.time_zone)
    if book.seq and day != book.day and day_ends is not None:
        day_ends.append((record.history, book.copy()))
    posting = _posting(book, record.data)
    if posting and (book.totals.debts or getattr(record.data, "booked", False)):
        posting = _with_debt(book, posting)
    if isinstance(record.data, events.BetPlaced):
        book.free = record.data.free
    book.seq, book.day = book.seq + 1, day
    if posting:
        posting.add_to(book.totals)
        book.table = posting.table or book.table
    return posting


def _posting(book: Book, event: Event) -> Posting | None:
    match event:
        case events.RowDealt() | events.SeedCommitted() | events.CashedOut():  # the commonest
            return None
        case events.BetPlaced(table=table, stake=stake, free=str()):
            return Posting(table, (("free_bets", stake),))
        case events.BetPlaced(table=table, stake=stake):
            return Posting(table, (("bets", stake), *_funding(event)))
        case events.HandSettled():
            amounts = _settlement(book, event)
            if event.credit is not None:
                amounts += (("wallet_dues", event.payout),)
            return Posting(book.table, amounts)
        case events.BetFailed(table=table, cost=cost):
            # A wallet that did not refuse may hold the stake, so the books take it as debited.
            amounts = (("wallet_debits", cost), ("wallet_dues", cost))
            return None if event.rollback is None else Posting(table, amounts)
        case events.WalletConfirmed() | events.SettledByOtherMeans():
            return Posting(book.table, (("wallet_returns", event.amount),))
        case events.LostCallBooked(amount):
            # The adjustment passes through the purse and the stack, to or from the wallet.
            paid = ("buy_ins", "wallet_dues", "wallet_returns")
            moves = paid if amount > 0 else ("departures", "wallet_debits")
            return Posting(NO_TABLE, (("adjustments", amount), *((m, abs(amount)) for m in moves)))
        case events.Transfer(amount):
            return Posting(NO_TABLE, ((f"{event.counts_as}s", amount),))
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
            | events.FreeRoundsGranted()
            | events.FreeRoundsCancelled()
            | events.Control()
        ):
            return None
        case _ if isinstance(event, HouseEvent):
            return None
        case _:
            assert_never(event)


def _with_debt(book: Book, posting: Posting) -> Posting:
    posting.add_to(after := replace(book.totals))
    change = max(-after.balance(LedgerAccount.PURSES), 0) - after.debts
    return replace(posting, amounts=(*posting.amounts, ("debts", change)))


def _funding(bet: events.BetPlaced) -> tuple[tuple[str, int], ...]:
    match bet.funds:
        case events.Funds.STACK:
            return ()
        case events.Funds.WALLET:
            return (("wallet_debits", bet.stake),)


def _settlement(book: Book, settled: events.HandSettled) -> tuple[tuple[str, int], ...]:
    stake, void, paid = book.open_stake, settled.outcome is Outcome.VOID, book.free is None
    return (
        ("stakes" if paid else "free_stakes", stake),
        ("payouts" if paid else "free_payouts", settled.payout),
        ("hands" if paid else "free_hands", 1),
        ("voids", void),
        ("jackpots", settled.outcome is Outcome.JACKPOT),
        ("largest_win", settled.payout if settled.payout > stake and not void else 0),
    )


class Quarter(NamedTuple):
    """A quarter of an hour in one market, and the local day that it is part of."""

    market: Market
    day: str
    start: str


class Journal:
    """Posts a run of one shard's events, and gathers what they add to that shard's ledger."""

    def __init__(self, books: dict[str, Book], home: Market) -> None:
        self.books, self._home = books, home
        self.wins: dict[tuple[Market, str], list[SettledHand]] = defaultdict(list)  # and by day
        self.day_ends: DayEnds = []
        self.quarters: dict[Quarter, ByTable] = defaultdict(lambda: defaultdict(Totals))

    def post(self, record: Record) -> None:
        book = self.books[record.history]
        stake = book.open_stake
        if posting := post(book, record, self.day_ends):
            market = account_market(self._home, book.opened)
            quarter = Quarter(market, book.day, quarter_of(record.at))
            posting.add_to(self.quarters[quarter][posting.table])
            if isinstance(end := record.data, events.HandSettled) and _is_win(posting):
                hand = record.history.removeprefix(PLAYER), end.hand, book.table, stake
                win = SettledHand(
                    *hand, end.payout, end.outcome, record.at, **asdict(market), free=book.free
                )
                self.wins[market, book.day].append(win)


def _is_win(posting: Posting) -> bool:
    return bool(dict(posting.amounts).get("largest_win"))


def largest(wins: Iterable[SettledHand]) -> list[SettledHand]:
    """Ties are settled by time and name, so that batching never changes the result."""
    return nlargest(
        LARGEST_WINS, wins, lambda win: (win.payout, win.settled_at, win.player, win.number)
    )
