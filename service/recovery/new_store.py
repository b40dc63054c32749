"""The events that start a store, and the staff keys that go with them."""

import secrets
from collections.abc import Iterable

from msgspec import Struct

from service.clock import Instant
from service.domain.currencies import money_of
from service.domain.events.house import (
    HouseEvent,
    SeedKeyAdded,
    StaffKeyIssued,
    StaffRole,
    StoreCreated,
)
from service.domain.game.tables import Table
from service.domain.house.decide import Enact, configured
from service.domain.house.keyring import Keyring, log_signer, seed_key_id, staff_key_hash
from service.store.vault import new_secret

STAFF_KEY_PREFIX = "ftk_"


class Charter(Struct, frozen=True):
    """What is fixed when a store is created. `decimals` is by default the currency's own."""

    shards: int = 16
    demo: bool = False
    currency: str = "gold"
    decimals: int | None = None


def new_keyring() -> Keyring:
    return Keyring(new_secret(), (new_secret(),), (new_secret(),))


def new_staff_key(
    name: str, role: StaffRole, brand: str | None = None, expires: Instant | None = None
) -> tuple[str, StaffKeyIssued]:
    """The key, to be shown once, and the event that records its hash."""
    key = STAFF_KEY_PREFIX + secrets.token_urlsafe(32)
    return key, StaffKeyIssued(name, role, staff_key_hash(key), brand, expires)


def found(
    charter: Charter, keyring: Keyring, tables: Iterable[Table]
) -> tuple[Enact, dict[str, str]]:
    """The command that creates a store, and its credentials: a key for each role, and `log_key`."""
    store, money = secrets.token_hex(8), money_of(charter.currency, charter.decimals)
    log_key = str(log_signer(store, keyring.log_keys[-1]).key)
    staff = {role.value: new_staff_key(role.value, role) for role in StaffRole}
    events: tuple[HouseEvent, ...] = (
        StoreCreated(store, charter.shards, charter.demo, money.currency, money.decimals, log_key),
        SeedKeyAdded(seed_key_id(keyring.seed_keys[-1])),
        *(issued for _, issued in staff.values()),
        *(
            configured(table, "allow_player_edge" if table.player_edge else None)
            for table in tables
        ),
    )
    return Enact(events), {role: key for role, (key, _) in staff.items()} | {"log_key": log_key}
