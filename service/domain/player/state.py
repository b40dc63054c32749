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
from service.domain.player.reality_check import Gaps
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
    """A hand, open or settled."""

    bet: BetPlaced
    commitment: str
    stack_before: int
    started_at: str
    at: str  # the time of its last event
    actor: str  # who wrote that event
    seqs: tuple[int, ...]  # its events, from the SeedCommitted or BetFailed with its commitment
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
    """A call to the wallet, with all that it carries."""

    kind: TransactionKind
    id: str
    debit: str  # the id of the round's debit; for a debit, its own
    amount: int
    table: str
    hand: int
    session: str | None
    seq: int  # the event that made the call due
    since: str  # the time of that event
    outcome: Outcome | None = None  # only for a credit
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
    """

    balance: int | None = None  # the last that the wallet gave
    balance_seq: int = 0  # the event that recorded it
    pending: Transaction | None = None
    request: BetRequested | None = None  # the bet that a pending debit is for
    session: str | None = None  # that of the latest request
    settled_otherwise: Transaction | None = None  # what ops last settled; an answer may yet come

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
    """An account's state after some event of its history.

    `commands` are the latest buy-ins, leavings and controls. Unlike a bet or a transfer, those have
    no commitment or reference by which a retry could be told from a new command.
    """

    id: str
    head: Head = Head()
    purse: int = 0  # a chargeback may leave it below zero
    to_return: int = 0  # the part of the purse that was booked but may not be staked
    table: str | None = None
    stack: int = 0
    hand: Hand | None = None  # the latest, open or not
    seed: SeedCommitted | None = None  # the open hand's, or else the next one's
    seed_seq: int = 0
    house_seq: int = 0
    transfers: int = 0  # how many there were
    revocations: int = 0  # a token is valid only while this stays as it was at its issue
    session: SessionStart = SessionStart()  # the latest that was launched, ended or not
    suspended: bool = False
    suspended_by_ops: bool = False  # the luck monitor's suspension leaves withdrawals open
    hands_reviewed: int = 0  # those played before the last reinstatement
    excluded_until: str = ""
    limits: tuple[LimitSet, ...] = ()
    deposited: PeriodSums = PeriodSums()
    lost: PeriodSums = PeriodSums()
    net: int = 0  # all payouts less their stakes
    wallet: Wallet | None = None  # only a seamless player has one
    closed: bool = False
    brand: str = MAIN
    currency: str | None = None  # None for main in the store's currency, so ask `House.money_of`
    decimals: int = 0
    time_zone: str = UTC
    max_stake: int | None = None
    gaps: Gaps = ()  # between hands, for reality checks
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
    def balance(self) -> int:
        """All that the house owes this player."""
        return self.purse + self.stack + self.in_play
