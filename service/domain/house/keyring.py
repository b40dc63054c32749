"""The house's secrets, and the public names by which its history knows them."""

from hashlib import sha256

from msgspec import Struct

from service.log.notes import Signer


class Keyring(Struct, frozen=True):
    """Random 32-byte secrets. The history, not the order here, says which keys are current."""

    token_secret: bytes
    seed_keys: tuple[bytes, ...] = ()
    log_keys: tuple[bytes, ...] = ()

    def __repr__(self) -> str:
        return "Keyring(...)"


def seed_key_id(key: bytes) -> str:
    return sha256(key).hexdigest()[:12]


def staff_key_hash(key: str) -> str:
    """The hash that the log keeps. A key has 256 random bits, so it needs no slow hash."""
    return sha256(key.encode()).hexdigest()


def log_signer(store: str, key: bytes) -> Signer:
    return Signer(f"fortunes-tower/{store}", key)


def rotation_text(store: str, new_log_key: str) -> str:
    return f"fortunes-tower log key v1\n{store}\n{new_log_key}\n"
