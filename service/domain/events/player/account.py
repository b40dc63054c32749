"""An account's opening, and the controls on it: limits, exclusions, suspensions and sessions."""

from enum import StrEnum
from typing import ClassVar

from service.clock import Instant
from service.domain.brands import MAIN, UTC, Decimals
from service.domain.events.declaration import (
    OWN,
    PLAY,
    AfterClosing,
    Positive,
    Scope,
    StoredEvent,
    Who,
    Writers,
)


class AccountOpened(StoredEvent, frozen=True):
    """A new account. It has a purse, unless it is `seamless` and uses the operator's wallet.

    An account of the main brand in the store's currency has no `currency`, `decimals` or
    `house_seq`. `decimals` and `time_zone` repeat the house's, so that a history folds by itself.
    """

    seamless: bool = False
    brand: str = MAIN
    currency: str | None = None
    decimals: Decimals = 0
    time_zone: str = UTC
    house_seq: int = 0

    trail = Scope.ACCOUNTS

    def allowed_writers(self, demo: bool) -> Writers:
        return (*(PLAY if demo and not self.seamless else (Who.OPERATOR,)), Who.RESTORE)


class Control(StoredEvent, frozen=True):
    """An event about an account's standing, by default set by ops. It moves no money."""

    writers: ClassVar[Writers] = (Who.OPS,)
    trail = Scope.CONTROLS


class LimitKind(StrEnum):
    DEPOSIT = "deposit"
    LOSS = "loss"


class LimitPeriod(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"


class LimitSet(Control, frozen=True):
    """An `amount` of None lifts the limit."""

    kind: LimitKind
    period: LimitPeriod
    amount: int | None
    starts_at: Instant
    reason: str | None

    writers = OWN
    feed = "player.limit_set"


class SelfExcluded(Control, frozen=True):
    until: Instant
    reason: str | None

    writers = (*OWN, Who.RESTORE)
    feed = "player.self_excluded"


class PermanentlyExcluded(Control, frozen=True):
    """An exclusion that never ends, whether the player or staff chose it."""

    reason: str

    writers = (*OWN, Who.OPS, Who.RESTORE)
    feed = "player.permanently_excluded"
    hashed_as = "ExcludePermanently"


class AccountClosed(Control, frozen=True):
    """The account is closed for good. It gives up its seat, and its next hand's commitment."""

    reason: str

    feed = "player.closed"
    hashed_as = "CloseAccount"


class Suspended(Control, frozen=True):
    """Ops suspended the account, or the luck monitor did, for the alarm at `alarm_at_hand`."""

    reason: str
    alarm_at_hand: Positive | None = None

    feed = "player.suspended"
    hashed_as = "Suspend"

    def allowed_writers(self, demo: bool) -> Writers:
        return (Who.LUCK,) if self.alarm_at_hand else (Who.OPS,)


class Reinstated(Control, frozen=True):
    reason: str

    feed = "player.reinstated"
    hashed_as = "Reinstate"


class TokensRevoked(Control, frozen=True):
    reason: str | None

    writers = (Who.OPERATOR,)
    hashed_as = "RevokeTokens"
    after_closing = AfterClosing.ALLOWED


class SessionStarted(Control, frozen=True):
    """A launch, which ends the player's earlier tokens. `session` is the operator's own id."""

    session: str

    writers = (Who.OPERATOR,)
    trail = Scope.ALL


class SessionEnded(Control, frozen=True):
    """A logout, which ends the player's tokens."""

    writers = OWN
    trail = Scope.ALL
    after_closing = AfterClosing.ALLOWED


class StakeCapSet(Control, frozen=True):
    """The operator's cap on every stake of the account. A `max_stake` of None lifts it."""

    max_stake: Positive | None

    writers = (Who.OPERATOR,)


class RealityChecked(Control, frozen=True):
    """The player was told how long they have played, and chose to go on."""

    writers = OWN
    trail = Scope.ACCOUNTS


ControlEvent = (
    LimitSet
    | SelfExcluded
    | PermanentlyExcluded
    | AccountClosed
    | Suspended
    | Reinstated
    | TokensRevoked
    | SessionStarted
    | SessionEnded
    | StakeCapSet
    | RealityChecked
)
