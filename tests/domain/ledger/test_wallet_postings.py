"""Seamless play in the books."""

import pytest

from service.domain.ledger.figures import Summary
from service.domain.ledger.postings import Book, post
from service.domain.ledger.reconciliation import holdings
from service.log.envelope import Record
from tests.domain.given import NOW, SEATED, given
from tests.domain.player.seamless import (
    ALREADY_CLOSED,
    BY_BANK,
    FAILED,
    PAID,
    PAID_LATE,
    PAYOUT,
    PLACED,
    REQUESTED,
    ROLLED_BACK,
    SETTLED,
    failure,
)

GGR = 30 - PAYOUT


def book_of(history):
    book = Book()
    for event in history:
        post(book, Record("player:ada", 0, NOW, "", "", None, event))
    return book


@pytest.mark.parametrize(
    ("history", "wallet_net", "in_play", "owed", "ggr"),
    [
        (REQUESTED, 0, 0, 0, 0),
        ((*REQUESTED, failure("wallet_refused", rollback=None)), 0, 0, 0, 0),
        (FAILED, 30, 30, 30, 0),
        ((*FAILED, ROLLED_BACK), 0, 0, 0, 0),
        (PLACED, 30, 30, 0, 0),
        (SETTLED, 30, PAYOUT, PAYOUT, GGR),
        ((*SETTLED, ALREADY_CLOSED), 30, PAYOUT, PAYOUT, GGR),
        ((*SETTLED, PAID), GGR, 0, 0, GGR),
        ((*SETTLED, BY_BANK, PAID_LATE), GGR, 0, 0, GGR),
    ],
)
def test_what_the_house_owes_moves_by_wallet_net(history, wallet_net, in_play, owed, ggr):
    book = book_of(history)
    totals = Summary({}, {"ruby": book.totals}).totals()
    names = ("wallet_net", "in_play", "owed_to_wallets", "ggr")
    assert [totals[name] for name in names] == [wallet_net, in_play, owed, ggr]
    assert totals["closing"] == wallet_net - ggr
    assert book.totals.holdings == holdings(given(*history).player) == (0, 0, in_play)


def test_a_store_of_purses_closes_its_days_without_the_wallets_figures():
    closed = Summary({}, {"ruby": book_of(SEATED).totals}).closing_totals()
    assert [name for name in closed if "wallet" in name] == []
