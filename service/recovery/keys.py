"""Bring new secrets into use. Each is on disk before the house's history names it.

A `prepared` secret is the last of its kind in the keyring, put there by an operator who has handed
it to every process first. Secrets in the environment are always taken so.
"""

from itertools import dropwhile, pairwise

from msgspec.structs import replace

from service.domain.events.house import HouseEvent, LogKeyRotated, SeedKeyAdded, SeedKeyRetired
from service.domain.house.guards import KeyExists, check
from service.domain.house.keyring import log_signer, rotation_text, seed_key_id
from service.domain.house.state import House
from service.log.notes import Signer
from service.store.vault import Vault, new_secret


def next_seed_key(vault: Vault, house: House, prepared: bool = False) -> SeedKeyAdded:
    if not (prepared or vault.inline):
        vault.change(lambda ring: replace(ring, seed_keys=(*ring.seed_keys, new_secret())))
    last = [seed_key_id(key) for key in vault.load().seed_keys[-1:]]
    if not last or last[0] in house.seed_keys:
        raise _unprepared("seed_keys")
    return SeedKeyAdded(last[0])


def next_log_key(vault: Vault, house: House, prepared: bool = False) -> LogKeyRotated:
    old = vault.signer(house)
    return _rotation(house, old, _new_signer(vault, house, prepared))


def replace_lost_log_key(vault: Vault, house: House, prepared: bool = False) -> LogKeyRotated:
    """The rotation to a new log key. No earlier key signs for it, since one may have leaked."""
    if vault.has_log_key(house):
        raise KeyExists("The log key is not lost: these secrets hold it.")
    new = _new_signer(vault, house, prepared)
    return replace(_rotation(house, new, new), lost=True)


def lost_rotations(vault: Vault, house: House) -> list[LogKeyRotated]:
    """Each log key that the keyring has after the house's: a restore must not revive an old one."""
    current = vault.signer(house).key
    signers = [log_signer(house.store, key) for key in vault.load().log_keys]
    later = dropwhile(lambda signer: signer.key != current, signers)
    return [_rotation(house, old, new) for old, new in pairwise(later)]


def change_token_secret(vault: Vault) -> None:
    vault.change(lambda ring: replace(ring, token_secret=new_secret()))


def retiring(
    vault: Vault, house: House, retired: SeedKeyRetired, prepared: bool = False
) -> tuple[HouseEvent, ...]:
    """The events that retire a seed key. If it serves new hands, they add a new key first."""
    in_service = retired.key == house.seed_keys[-1]
    if not in_service:
        check(house, retired)
    if not retired.lost:
        vault.seed_key(retired.key)  # the voids will reveal their seeds
    return (next_seed_key(vault, house, prepared), retired) if in_service else (retired,)


def _new_signer(vault: Vault, house: House, prepared: bool) -> Signer:
    if not (prepared or vault.inline):
        vault.change(lambda ring: replace(ring, log_keys=(*ring.log_keys, new_secret())))
    new = log_signer(house.store, vault.load().log_keys[-1])
    if str(new.key) in house.log_keys:
        raise _unprepared("log_keys")
    return new


def _rotation(house: House, signer: Signer, new: Signer) -> LogKeyRotated:
    return LogKeyRotated(str(new.key), signer.sign(rotation_text(house.store, str(new.key))))


def _unprepared(kind: str) -> KeyExists:
    return KeyExists(
        f"The secrets hold no new key. Add one at the end of `{kind}`, as 32 random bytes in"
        " base64, for every process, and run this again."
    )
