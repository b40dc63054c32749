"""Money that enters or leaves an account, other than by play."""

from typing import ClassVar, Literal

from service.domain.events.declaration import (
    PLAY,
    AfterClosing,
    Positive,
    Scope,
    StoredEvent,
    Unique,
    UniqueIds,
    Who,
    Writers,
)

DEMO_PROVIDER = "demo"
# A provider lists a chargeback under its deposit's reference, which the player has used up.
CHARGEBACK_PREFIX = "chargeback:"


class Transfer(StoredEvent, frozen=True):
    """Money that moves once for its `reference`. By default it is an adjustment by ops.

    `counts_as` decides what it does to the purse, the books and the lists, so that they agree. A
    withdrawal takes `amount` from the purse. A deposit adds it, and so does an adjustment, whose
    amount is signed. Providers' statements list deposits and withdrawals.

    A `booked` transfer records money that had moved already. Only such a one may leave the purse
    below zero.
    """

    amount: int
    reference: str

    counts_as: ClassVar[Literal["deposit", "withdrawal", "adjustment"]] = "adjustment"
    booked: ClassVar[bool] = False
    writers: ClassVar[Writers] = (Who.OPS,)
    feed = "transfer.adjusted"
    trail = Scope.CONTROLS

    @property
    def change(self) -> int:
        """What the purse gains."""
        return -self.amount if self.counts_as == "withdrawal" else self.amount

    def unique_ids(self) -> UniqueIds:
        return {Unique.REFERENCE: self.reference}


class Deposited(Transfer, frozen=True):
    amount: Positive
    provider: str | None

    counts_as = "deposit"
    feed = "transfer.deposited"
    trail = Scope.ACCOUNTS
    hashed_as = "Deposit"

    def allowed_writers(self, demo: bool) -> Writers:
        return PLAY if demo and self.provider == DEMO_PROVIDER else (Who.OPERATOR,)


class Withdrawn(Transfer, frozen=True):
    amount: Positive
    provider: str | None

    counts_as = "withdrawal"
    writers = (Who.OPERATOR, Who.DEMO)
    feed = "transfer.withdrawn"
    trail = Scope.ACCOUNTS
    after_closing = AfterClosing.UNTIL_SETTLED
    hashed_as = "Withdraw"


class Adjusted(Transfer, frozen=True):
    reason: str

    after_closing = AfterClosing.UNTIL_SETTLED
    hashed_as = "Adjust"


class _Booked(Transfer, frozen=True):
    booked = True
    after_closing = AfterClosing.ALLOWED


class DepositBooked(_Booked, frozen=True):
    """Money that arrived, whether or not the player could deposit.

    `to_return` is the part that their limits or an exclusion did not allow.
    """

    amount: Positive
    provider: str | None
    to_return: int
    reason: str

    counts_as = "deposit"
    feed = "transfer.deposited"


class ChargedBack(_Booked, frozen=True):
    """Money that a provider took back.

    If it `unseats` the player, a LeftTable follows and brings their stack to the purse.
    """

    amount: Positive
    provider: str | None
    unseats: bool
    reason: str

    counts_as = "withdrawal"
    feed = "transfer.charged_back"


class LostCallBooked(_Booked, frozen=True):
    """A call that the wallet applied and the log lacks. `reference` is its id.

    It adjusts the books, and no balance. `amount` is what the player gained, so a debit's is not
    positive.
    """

    call: Literal["debit", "credit", "rollback"]
    reason: str

    feed = "wallet.call_booked"
    hashed_as = "BookLostCall"

    @property
    def change(self) -> int:
        return 0


TransferEvent = Deposited | Withdrawn | Adjusted | DepositBooked | ChargedBack | LostCallBooked
