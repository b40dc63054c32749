"""A player as their history leaves them. Its size does not grow with the history."""

from enum import StrEnum

from msgspec import Struct

from service.domain.brands import MAIN, UTC
from service.domain.events.declaration import AfterClosing, Who
from service.domain.events.player import (
    BetPlaced,
    BetRequested,
    Funds,
    HandSettled,
    LimitSet,
    SeedCommitted,
    Wager,
)
from service.domain.game.cards import Cards
from service.domain.game.shuffle import shuffle
from service.domain.game.tower import TOWER_CARDS, Outcome, Row
from service.domain.player.grants import Grants
from service.domain.player.limits import PeriodSums
from service.domain.player.reality_check import Breaks
from service.log.envelope import Head

# When a permanent exclusion ends. It is a time, so a client that knows only `excluded_until` obeys.
FOR_EVER = "9999-01-01T00:00:00.000Z"
COMMANDS_KEPT = 4


def cards_of(bet: Wager, server_seed: str, wanted: int = TOWER_CARDS) -> Cards:
    """The first `wanted` cards of this bet's hand in deal order, the Gate first."""
    return shuffle(bet.terms, server_seed, bet.client_seed, bet.hand, wanted)


class HandIndex(Struct, frozen=True, array_like=True):
    """Where a settled hand's events are, and the stack before it: enough to rebuild the Hand."""

    stack_before: int
    seqs: tuple[int, ...]


def commitment_prefix(commitment: str) -> str:
    """The 80 bits by which hands are indexed. A lookup must then compare the whole commitment."""
    return commitment[:20]


class Hand(Struct, frozen=True, gc=False):
    """`seqs` are the hand's events, from its commitment on. `at` and `actor` are its last event's.

    The commitment may be a BetFailed, which also commits to a seed.
    """

    bet: BetPlaced
    commitment: str
    stack_before: int
    started_at: str
    at: str
    actor: str
    seqs: tuple[int, ...]
    rows: tuple[Row, ...] = ()
    settled: HandSettled | None = None
    voided_by_ops: bool = False

    @property
    def number(self) -> int:
        return self.bet.hand

    @property
    def stack_in_play(self) -> int:
        """The stack while the hand is open."""
        return self.stack_before - (self.bet.cost if self.bet.funds is Funds.STACK else 0)

    @property
    def stack_after(self) -> int:
        settled = self.settled
        return self.stack_in_play + (settled.payout if settled and settled.credit is None else 0)

    @property
    def index(self) -> HandIndex:
        return HandIndex(self.stack_before, self.seqs)


class TransactionKind(StrEnum):
    DEBIT = "debit"
    CREDIT = "credit"
    ROLLBACK = "rollback"


class Transaction(Struct, frozen=True, gc=False):
    """All that a call to the wallet carries. Event `seq` made it due, at the time `since`.

    A debit's `id` is also its `debit`. Only a credit has an `outcome`.
    """

    kind: TransactionKind
    id: str
    debit: str
    amount: int
    table: str
    hand: int
    session: str | None
    seq: int
    since: str
    outcome: Outcome | None = None
    already_closed: bool = False
    free: str | None = None


class Wallet(Struct, frozen=True, gc=False):
    """Where a seamless player stands with the operator's wallet. One round is under way at most.

                  BetRequested                BetPlaced
    nothing pending ────────▶ debit pending ────────────▶ hand open
       ▲       ▲                │      │                      │ HandSettled
       │       └── BetFailed, ──┘      │ BetFailed            ▼
       │           by the wallet       └──────────▶ rollback or credit owed
       └───────── WalletConfirmed or SettledByOtherMeans ─────┘

    `balance` is the last that the wallet gave, in event `balance_seq`.

    `request` is the bet that a pending debit is for, and `session` is the latest request's.
    `settled_otherwise` is what ops last settled, for which an answer may still be on its way.
    """

    balance: int | None = None
    balance_seq: int = 0
    pending: Transaction | None = None
    request: BetRequested | None = None
    session: str | None = None
    settled_otherwise: Transaction | None = None

    @property
    def owed(self) -> Transaction | None:
        """The pending credit or rollback."""
        return None if self.request else self.pending

    def request_for(self, debit: str | None) -> BetRequested | None:
        return self.request if self.request and self.request.debit == debit else None

    def awaiting(self, transaction_id: str) -> Transaction | None:
        """The credit or rollback with this id, if the wallet's answer is not yet recorded."""
        known = (self.owed, self.settled_otherwise)
        return next((each for each in known if each and each.id == transaction_id), None)


class SessionStart(Struct, frozen=True, array_like=True, gc=False):
    """When the session `id` was first launched, and the player's `net` then."""

    id: str = ""
    at: str = ""
    net: int = 0


class KeptCommand(Struct, frozen=True, array_like=True, gc=False):
    """A command's id, and the seq and time of the event that it wrote."""

    command: str
    seq: int
    at: str


class Player(Struct, frozen=True, gc=False):
    """`hand` is the latest hand, open or not. `seed` is the open hand's, or else the next one's.

    `net` is all payouts less their stakes. Only a seamless player has a `wallet`. `currency` is
    None for the main brand in the store's currency, so ask `House.money_of`. `session` is the
    latest launched, ended or not. A token holds only while `revocations` stays as at its issue.

    A chargeback may leave the `purse` below zero. `to_return` is a part of the purse.

    `commands` are the latest buy-ins, leavings and controls. Unlike a bet or a transfer, those have
    no commitment or reference by which a retry could be told from a new command.
    """

    id: str
    head: Head = Head()
    purse: int = 0
    to_return: int = 0
    table: str | None = None
    stack: int = 0
    hand: Hand | None = None
    seed: SeedCommitted | None = None
    seed_seq: int = 0
    house_seq: int = 0
    transfers: int = 0
    revocations: int = 0
    session: SessionStart = SessionStart()
    suspended: bool = False
    suspended_by_ops: bool = False  # the luck monitor's suspension leaves withdrawals open
    hands_reviewed: int = 0  # those played before the last reinstatement
    excluded_until: str = ""
    limits: tuple[LimitSet, ...] = ()
    deposited: PeriodSums = PeriodSums()
    lost: PeriodSums = PeriodSums()
    net: int = 0
    wallet: Wallet | None = None
    closed: bool = False
    brand: str = MAIN
    currency: str | None = None
    decimals: int = 0
    time_zone: str = UTC
    max_stake: int | None = None
    breaks: Breaks = ()
    grants: Grants = Grants()
    commands: tuple[KeptCommand, ...] = ()

    @property
    def exists(self) -> bool:
        return self.head.seq > 0

    def is_closed_to(self, rule: AfterClosing) -> bool:
        """Whether the account's closing refuses a command or an event that declares this rule."""
        if not self.closed or rule is AfterClosing.ALLOWED:
            return False
        return rule is AfterClosing.REFUSED or self.purse == 0

    @property
    def funds(self) -> Funds:
        """Where this player's stakes come from."""
        return Funds.STACK if self.wallet is None else Funds.WALLET

    @property
    def excluded_permanently(self) -> bool:
        return self.excluded_until == FOR_EVER

    @property
    def open_hand(self) -> Hand | None:
        return None if self.hand is None or self.hand.settled else self.hand

    @property
    def missed_hand(self) -> Hand | None:
        """The latest hand, if it was voided or cashed out as idle: its player may not know."""
        if (hand := self.hand) is None or hand.settled is None:
            return None
        is_void = hand.settled.outcome is Outcome.VOID
        return hand if is_void or hand.actor == Who.IDLE_HANDS else None

    @property
    def hands_played(self) -> int:
        return self.hand.number if self.hand else 0

    @property
    def in_play(self) -> int:
        """An open hand's stake, or what has yet to reach the wallet after a seamless bet."""
        if hand := self.open_hand:
            return hand.bet.cost
        return self.wallet.owed.amount if self.wallet and self.wallet.owed else 0

    @property
    def gold(self) -> int:
        """All that the house owes this player."""
        return self.purse + self.stack + self.in_play
