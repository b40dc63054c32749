"""The house's events that start an epoch: every seed key is retired, and every staff key ends."""

from itertools import count

from msgspec import Struct

from service.clock import Instant
from service.domain.events import house as events
from service.domain.house.decide import Enact, decide
from service.domain.house.keyring import seed_key_id
from service.domain.house.state import House, with_doubt
from service.recovery.choice import LogCopy
from service.recovery.keys import lost_rotations, next_seed_key, replace_lost_log_key
from service.recovery.new_store import new_staff_key
from service.store.vault import Vault


class Epoch(Struct, frozen=True):
    """The command that starts an epoch, and its credentials: a key for each role, and `log_key`."""

    number: int
    command: Enact
    credentials: dict[str, str]


def plan_epoch(
    vault: Vault,
    log: LogCopy,
    last: int,
    seed_keys: set[str],
    since: Instant,
    reason: str,
    log_key_lost: bool,
) -> Epoch:
    """Plan the epoch after `last`, the latest on record. Events from `since` on may be lost.

    `seed_keys` are those of the players' commitments: the house's history may have lost some.
    """
    house = log.house
    if log_key_lost and not vault.has_log_key(house):
        rotations = [replace_lost_log_key(vault, house)]
    else:
        rotations = lost_rotations(vault, house)
    number = max(house.epoch, last) + 1
    unnamed = sorted(seed_keys - {*house.seed_keys})
    held = {seed_key_id(key) for key in vault.load().seed_keys}
    staff = {
        role: new_staff_key(_unused(house, f"{role}-epoch-{number}"), role)
        for role in events.StaffRole
    }
    command = Enact(
        (
            events.LogRestored(number, log.sizes, log.left_behind, with_doubt(reason, since)),
            *rotations,
            *(events.SeedKeyAdded(key) for key in unnamed),
            next_seed_key(vault, house),
            *(
                events.SeedKeyRetired(key, key not in held, reason)
                for key in (*house.seed_keys, *unnamed)
                if key not in house.retired
            ),
            *(
                events.StaffKeyRevoked(name, reason)
                for name in sorted(house.staff_names)
                if name not in house.revoked
            ),
            *(issued for _, issued in staff.values()),
        )
    )
    decide(house, command)
    staff_keys = {role.value: key for role, (key, _) in staff.items()}
    log_key = next((each.log_key for each in rotations if each.lost), house.auditors_key)
    return Epoch(number, command, staff_keys | {"log_key": log_key})


def _unused(house: House, name: str) -> str:
    names = (name if n == 1 else f"{name}-{n}" for n in count(1))
    return next(each for each in names if each not in house.staff_names)
