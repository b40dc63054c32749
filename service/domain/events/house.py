"""What can happen to the house. A class's name and fields are stored for ever."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta

from service.domain.game.tables import Table
from service.log.envelope import StoredEvent

MAX_SHARDS = 1024


class StaffRole(StrEnum):
    OPERATOR = "operator"
    AUDITOR = "auditor"
    OPS = "ops"


class StoreCreated(StoredEvent, frozen=True):
    store: str
    shards: Annotated[int, Meta(ge=1, le=MAX_SHARDS)]
    demo: bool
    currency: str
    decimals: int
    log_key: str


class TableConfigured(Table, frozen=True, kw_only=True, forbid_unknown_fields=True):
    reason: str | None


class Paused(StoredEvent, frozen=True):
    """A `table` of None is the whole house."""

    table: str | None
    reason: str


class Resumed(StoredEvent, frozen=True):
    table: str | None
    reason: str


class StaffKeyIssued(StoredEvent, frozen=True):
    name: str
    role: StaffRole
    hash: str


class StaffKeyRevoked(StoredEvent, frozen=True):
    name: str
    reason: str


class StaffTokensRevoked(StoredEvent, frozen=True):
    """Ends the player tokens that the revoked key `name` issued, and all that name no issuer."""

    name: str
    reason: str


class SeedKeyAdded(StoredEvent, frozen=True):
    """`key` is the key's id: the start of its SHA-256."""

    key: str


class SeedKeyRetired(StoredEvent, frozen=True):
    key: str
    lost: bool
    reason: str


class LogKeyRotated(StoredEvent, frozen=True):
    """`note` names the new key and is signed by the old one."""

    log_key: str
    note: str


class DayClosed(StoredEvent, frozen=True):
    day: str
    totals: dict[str, int]
    sizes: tuple[int, ...]


class BreakClosed(StoredEvent, frozen=True):
    id: str
    kind: str
    amount: int
    player: str | None
    hand: int | None
    day: str | None
    detail: str
    found_at: str
    reason: str


class LogRestored(StoredEvent, frozen=True):
    """`checkpoints` are the signed notes that the restored log no longer reaches."""

    epoch: int
    sizes: tuple[int, ...]
    checkpoints: tuple[str, ...]
    reason: str


HouseEvent = (
    StoreCreated
    | TableConfigured
    | Paused
    | Resumed
    | StaffKeyIssued
    | StaffKeyRevoked
    | StaffTokensRevoked
    | SeedKeyAdded
    | SeedKeyRetired
    | LogKeyRotated
    | DayClosed
    | BreakClosed
    | LogRestored
)
