"""What can happen to the house. A class's name and fields are stored for ever."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta, field

from service.clock import Instant
from service.domain.brands import MAIN, Brand
from service.domain.events.declaration import Scope, StoredEvent, Who
from service.domain.game.tables import Table

MAX_SHARDS = 1024


class StaffRole(StrEnum):
    OPERATOR = "operator"
    AUDITOR = "auditor"
    OPS = "ops"


class _OfHouse(StoredEvent, frozen=True):
    trail = Scope.CONTROLS


class StoreCreated(_OfHouse, frozen=True):
    store: str
    shards: Annotated[int, Meta(ge=1, le=MAX_SHARDS)]
    demo: bool
    currency: str
    decimals: int
    log_key: str

    writers = (Who.INIT,)


class TableConfigured(
    Table, _OfHouse, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=False
):
    """A table is opened or changed.

    Its defaults are written out, so a field that it gains must default to `msgspec.UNSET`.
    """

    reason: str | None

    writers = (Who.OPS, Who.INIT, Who.TABLES)


class BrandConfigured(
    Brand, _OfHouse, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True
):
    """A brand is added or changed. The event has all its settings, not only the changed ones."""

    reason: str | None

    writers = (Who.INIT, Who.BRANDS, Who.RESTORE)


class Paused(_OfHouse, frozen=True):
    """A `table` of None is every table, and a `brand` of None is every brand."""

    table: str | None
    reason: str
    brand: str | None = None

    writers = (Who.OPS,)


class Resumed(_OfHouse, frozen=True):
    table: str | None
    reason: str
    brand: str | None = None

    writers = (Who.OPS,)


class StaffKeyIssued(_OfHouse, frozen=True):
    """A key with no `brand` covers all brands. From `expires` on it is refused."""

    name: str
    role: StaffRole
    hash: str
    brand: str | None = None
    expires: Instant | None = None

    writers = (Who.KEYS, Who.INIT, Who.RESTORE)


class StaffKeyRevoked(_OfHouse, frozen=True):
    name: str
    reason: str

    writers = (Who.KEYS, Who.RESTORE)


class StaffTokensRevoked(_OfHouse, frozen=True):
    """Ends the player tokens that the revoked key `name` issued, and all that name no issuer."""

    name: str
    reason: str

    writers = (Who.KEYS,)


class SeedKeyAdded(_OfHouse, frozen=True):
    """`key` is the key's id: the start of its SHA-256."""

    key: str

    writers = (Who.KEYS, Who.INIT, Who.RESTORE)


class SeedKeyRetired(_OfHouse, frozen=True):
    key: str
    lost: bool
    reason: str

    writers = (Who.KEYS, Who.RESTORE)


class LogKeyRotated(_OfHouse, frozen=True):
    """A new log key takes over. The `note` names it, and is signed by the old one.

    If the old one is `lost`, the new one signs for itself, and the chain of keys is broken here.
    """

    log_key: str
    note: str
    lost: bool = False

    writers = (Who.KEYS, Who.RESTORE)


class DayClosed(_OfHouse, frozen=True):
    """One brand's local day is closed, with its totals."""

    day: str
    totals: dict[str, int]  # of the main brand in the store's currency; empty for another brand
    sizes: tuple[int, ...]  # how many events of each shard were counted
    brand: str = MAIN
    currencies: dict[str, dict[str, int]] = field(default_factory=dict)  # the totals of any others

    writers = (Who.CLOSE_DAY,)


class BreakClosed(_OfHouse, frozen=True):
    """Ops closed a break. Only one outside the home market names its `brand` and `currency`."""

    id: str
    kind: str
    amount: int
    player: str | None
    hand: int | None
    day: str | None
    detail: str
    found_at: str
    reason: str
    brand: str | None = None
    currency: str | None = None

    writers = (Who.OPS, Who.KEYS)  # whoever has `keys` could issue an ops key anyway


class LogRestored(_OfHouse, frozen=True):
    """A restore began a new epoch."""

    epoch: int
    sizes: tuple[int, ...]  # how many events each shard was left with
    checkpoints: tuple[str, ...]  # the signed notes that the restored log no longer reaches
    reason: str

    writers = (Who.RESTORE,)


HouseEvent = (
    StoreCreated
    | TableConfigured
    | BrandConfigured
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
