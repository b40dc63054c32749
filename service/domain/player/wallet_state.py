"""Where a seamless player stands with the operator's wallet. One round is under way at most.

              BetRequested                BetPlaced
nothing pending ────────▶ debit pending ────────────▶ hand open
   ▲       ▲                │      │                      │ HandSettled
   │       └── BetFailed, ──┘      │ BetFailed            ▼
   │           by the wallet       └──────────▶ rollback or credit owed
   └───────── WalletConfirmed or SettledByOtherMeans ─────┘
"""

from enum import StrEnum

from msgspec import Struct

from service.domain.events.player import BetRequested
from service.domain.game.tower import Outcome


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


class Wallet(Struct, frozen=True, gc=False):
    """`balance` is the last that the wallet gave, in event `balance_seq`.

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
