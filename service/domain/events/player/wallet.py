"""What a seamless player's wallet was asked, and what came of it."""

from typing import ClassVar

from service.clock import Instant
from service.domain.events.declaration import (
    OWN,
    AfterClosing,
    Positive,
    Scope,
    StoredEvent,
    Unique,
    UniqueIds,
    Who,
    Writers,
)
from service.domain.events.player.hands import SeedCommitted, Staked, Wager


class BetRequested(Wager, frozen=True, kw_only=True):
    """A seamless bet, stored before the wallet is asked for the stake under the id `debit`.

    A BetPlaced or a BetFailed ends it. After `deadline` any process may fail it.
    """

    debit: str
    session: str | None
    deadline: Instant

    writers = OWN

    def unique_ids(self) -> UniqueIds:
        return {Unique.WALLET_ID: self.debit}


class BetFailed(Staked, StoredEvent, frozen=True):
    """A requested bet ended with no hand. This reveals the hand's seed, and commits to another."""

    hand: int
    table: str
    stake: Positive
    debit: str
    code: str  # the error that the player was given
    wallet_code: str | None  # the wallet's reason, if it was the wallet that refused
    rollback: str | None  # otherwise it may hold the stake, and is owed a rollback with this id
    server_seed: str | None  # None only if its key was lost
    commitment: str
    key: str
    salt: str
    house_seq: Positive
    free: str | None = None

    @property
    def next_seed(self) -> SeedCommitted:
        return SeedCommitted(self.hand, self.commitment, self.key, self.salt)

    def allowed_writers(self, demo: bool) -> Writers:
        jobs = {"wallet_unavailable": (Who.WALLET,), "stale_commitment": (Who.RETIRE_SEEDS,)}
        return OWN + jobs.get(self.code, ())

    def unique_ids(self) -> UniqueIds:
        return {Unique.SEED: self.commitment, Unique.WALLET_ID: self.rollback}


class Delivery(StoredEvent, frozen=True):
    """The fields of an event about the credit or rollback `id`, which closes `debit`."""

    hand: int
    debit: str
    id: str
    amount: int

    writers: ClassVar[Writers] = (Who.WALLET,)


class WalletConfirmed(Delivery, frozen=True):
    balance: int


class WalletAlreadyClosed(Delivery, frozen=True):
    """The wallet answered that another id had closed the debit. Ops must settle it."""

    after_closing = AfterClosing.ALLOWED


class SettledByOtherMeans(Delivery, frozen=True):
    """Ops has settled the amount outside the wallet's API, so it is no longer owed or sent."""

    reason: str

    writers = (Who.OPS, Who.RESTORE)
    trail = Scope.CONTROLS


class WalletConfirmedLate(Delivery, frozen=True):
    """The wallet confirmed what was settled by other means, so it may have been paid twice."""

    balance: int

    after_closing = AfterClosing.ALLOWED


class WalletBalanceReported(StoredEvent, frozen=True):
    """The wallet was asked for the balance, and it had changed."""

    balance: int

    writers = OWN


WalletEvent = (
    BetRequested
    | BetFailed
    | WalletConfirmed
    | WalletAlreadyClosed
    | SettledByOtherMeans
    | WalletConfirmedLate
    | WalletBalanceReported
)
