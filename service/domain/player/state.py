"""A player as their history leaves them. Its size does not grow with the history."""

from msgspec import Struct

from service.domain.events.player import (
    BetPlaced,
    Funds,
    HandSettled,
    LimitSet,
    SeedCommitted,
    Wager,
)
from service.domain.game.cards import Cards
from service.domain.game.shuffle import shuffle
from service.domain.game.tower import TOWER_CARDS, Row
from service.domain.player.limits import PeriodSums
from service.domain.player.wallet_state import Wallet
from service.log.envelope import Head

# When a permanent exclusion ends. It is a time, so a client that knows only `excluded_until` obeys.
FOR_EVER = "9999-01-01T00:00:00.000Z"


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
        return self.stack_before - (self.bet.stake if self.bet.funds is Funds.STACK else 0)

    @property
    def stack_after(self) -> int:
        settled = self.settled
        return self.stack_in_play + (settled.payout if settled and settled.credit is None else 0)

    @property
    def index(self) -> HandIndex:
        return HandIndex(self.stack_before, self.seqs)


class Player(Struct, frozen=True, gc=False):
    """`hand` is the latest hand, open or not. `seed` is the open hand's, or else the next one's.

    `net` is all payouts less their stakes. Only a seamless player has a `wallet`.
    """

    id: str
    head: Head = Head()
    purse: int = 0
    table: str | None = None
    stack: int = 0
    hand: Hand | None = None
    seed: SeedCommitted | None = None
    seed_seq: int = 0
    house_seq: int = 0
    transfers: int = 0
    revocations: int = 0
    suspended: bool = False
    excluded_until: str = ""
    limits: tuple[LimitSet, ...] = ()
    deposited: PeriodSums = PeriodSums()
    lost: PeriodSums = PeriodSums()
    net: int = 0
    wallet: Wallet | None = None
    closed: bool = False

    @property
    def exists(self) -> bool:
        return self.head.seq > 0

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
    def hands_played(self) -> int:
        return self.hand.number if self.hand else 0

    @property
    def in_play(self) -> int:
        """An open hand's stake, or what has yet to reach the wallet after a seamless bet."""
        if hand := self.open_hand:
            return hand.bet.stake
        return self.wallet.owed.amount if self.wallet and self.wallet.owed else 0

    @property
    def gold(self) -> int:
        """All that the house owes this player."""
        return self.purse + self.stack + self.in_play
