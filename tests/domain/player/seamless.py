"""A seamless player's history up to each state of the wallet."""

from datetime import timedelta

from msgspec.structs import asdict

from service.clock import later
from service.domain.events import player as events
from service.domain.player.commands import Bet, CashOut, PlaceBet
from service.domain.player.dealer import uuid_of
from tests.domain.given import HOUSE_SEQ, NOW, RUBY, committed, entropy, given, server_seed

SEED = committed(1, after=0)
OPENED = (events.AccountOpened(seamless=True), SEED)
SESSION = "sitting-1"
BET = Bet(30, "lucky", SEED.commitment, "ruby", SESSION)
DEBIT = uuid_of(f"debit {entropy(2)}")
ROLLBACK = uuid_of(f"rollback {DEBIT}")
CREDIT = uuid_of(f"credit {entropy(5)}")
WAGER = {"hand": 1, "table": "ruby", **asdict(RUBY.terms), "stake": 30, "client_seed": "lucky"}
REQUEST = events.BetRequested(
    **WAGER,
    house_seq=HOUSE_SEQ,
    debit=DEBIT,
    session=SESSION,
    deadline=later(NOW, timedelta(seconds=10)),
)
REQUESTED = (*OPENED, REQUEST)


def failure(code, after=3, key="first", **changes):
    """How REQUEST fails once the history has `after` events."""
    fields = {"wallet_code": None, "rollback": ROLLBACK, "house_seq": HOUSE_SEQ}
    fields |= {"server_seed": server_seed(SEED), **asdict(committed(1, after, key))}
    return events.BetFailed(table="ruby", stake=30, debit=DEBIT, code=code, **fields | changes)


PLACE = PlaceBet(DEBIT, 970)
PLACED = (*REQUESTED, *given(*REQUESTED).when(PLACE).events())
PAYOUT = PLACED[-1].payout
SETTLED = (*PLACED, *given(*PLACED).when(CashOut(1, 2)).events())
FAILED = (*REQUESTED, failure("wallet_unavailable"))
CREDIT_FIELDS = (1, DEBIT, CREDIT, PAYOUT)
ROLLBACK_FIELDS = (1, DEBIT, ROLLBACK, 30)
PAID = events.WalletConfirmed(*CREDIT_FIELDS, 1000)
PAID_LATE = events.WalletConfirmedLate(*CREDIT_FIELDS, 1000)
BY_BANK = events.SettledByOtherMeans(*CREDIT_FIELDS, "by bank")
ALREADY_CLOSED = events.WalletAlreadyClosed(*CREDIT_FIELDS)
ROLLED_BACK = events.WalletConfirmed(*ROLLBACK_FIELDS, 1000)
