"""What can happen to the house. A class's name and fields are stored for ever."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

from service.game.tables import Table

MAX_SHARDS = 1024


class StaffRole(StrEnum):
    OPERATOR = "operator"
    AUDITOR = "auditor"
    OPS = "ops"


class StoreCreated(Struct, frozen=True):
    store: str
    shards: Annotated[int, Meta(ge=1, le=MAX_SHARDS)]
    demo: bool
    currency: str
    decimals: int
    log_key: str


class TableConfigured(Table, frozen=True, kw_only=True):
    reason: str | None


class Paused(Struct, frozen=True):
    """A `table` of None is the whole house."""

    table: str | None
    reason: str


class Resumed(Struct, frozen=True):
    table: str | None
    reason: str


class StaffKeyIssued(Struct, frozen=True):
    name: str
    role: StaffRole
    hash: str


class StaffKeyRevoked(Struct, frozen=True):
    name: str
    reason: str


class SeedKeyAdded(Struct, frozen=True):
    """`key` is the key's id: the start of its SHA-256."""

    key: str


class SeedKeyRetired(Struct, frozen=True):
    key: str
    lost: bool
    reason: str


class LogKeyRotated(Struct, frozen=True):
    """`note` names the new key and is signed by the old one."""

    log_key: str
    note: str


class DayClosed(Struct, frozen=True):
    day: str
    totals: dict[str, int]
    sizes: tuple[int, ...]


class BreakClosed(Struct, frozen=True):
    id: str
    kind: str
    amount: int
    player: str | None
    hand: int | None
    day: str | None
    detail: str
    found_at: str
    reason: str


class LogRestored(Struct, frozen=True):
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
    | SeedKeyAdded
    | SeedKeyRetired
    | LogKeyRotated
    | DayClosed
    | BreakClosed
    | LogRestored
)
