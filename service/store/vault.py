"""Where secrets are kept: a file in the data folder, or the environment. Never Redis."""

import secrets
import time
from collections.abc import Callable

import msgspec

from service.domain.house.keyring import Keyring, log_signer, seed_key_id
from service.domain.house.state import House
from service.log.mac import Mac
from service.log.notes import Signer
from service.refusals import Conflict, Unavailable
from service.settings import Settings
from service.store.files.durable import locked, write_durably


class KeyMissing(Unavailable):
    """This process lacks a secret that the house's history names."""


def new_secret() -> bytes:
    return secrets.token_bytes(32)


class Vault:
    """The secrets, read again on a miss, so that a rotated key needs no restart.

    It forgets what it has read every `max_age` seconds. So a new token secret ends the tokens, and
    a process whose file is gone takes no bet that could not be settled after a restart.
    """

    def __init__(self, settings: Settings) -> None:
        self.path = settings.data_dir / "secrets.json"
        self.inline, self.max_age = settings.secrets, 1.0
        self._seed_keys: dict[str, bytes] = {}
        self._signers: dict[str, Signer] = {}
        self._macs: dict[str, Mac] = {}
        self._token_secret = b""
        self._forgotten_at = time.monotonic()

    def load(self) -> Keyring:
        try:
            return msgspec.json.decode(self.inline or self.path.read_bytes(), type=Keyring)
        except (OSError, ValueError):
            raise KeyMissing(
                "The secrets cannot be read from secrets.json in the data folder,"
                " or from FORTUNES_TOWER_SECRETS."
            ) from None

    def save(self, keyring: Keyring) -> None:
        write_durably(self.path, msgspec.json.format(msgspec.json.encode(keyring)) + b"\n")

    def change(self, edit: Callable[[Keyring], Keyring]) -> None:
        if self.inline:
            raise Conflict(
                "The secrets come from FORTUNES_TOWER_SECRETS, which this command cannot change."
                " Put the new secret there, as 32 random bytes in base64, for every process."
            )
        with locked(self.path.with_name(".secrets.lock")):
            self.save(edit(self.load()))

    def mac(self, purpose: str) -> Mac:
        """A MAC keyed from the first log key, which every copy of the secrets has, however old.

        The token secret would not do, since a rotation replaces it.
        """
        if purpose not in self._macs:
            if not (log_keys := self.load().log_keys):
                raise KeyMissing("This server's secrets hold no log key.")
            self._macs[purpose] = Mac(log_keys[0], purpose)
        return self._macs[purpose]

    def token_secret(self) -> bytes:
        self._forget_if_due()
        if not (secret := self._token_secret):
            secret = self._token_secret = self.load().token_secret
        return secret

    def seed_key(self, key_id: str) -> bytes:
        self._forget_if_due()
        if key_id not in (keys := self._seed_keys):
            keys = self._seed_keys = {seed_key_id(key): key for key in self.load().seed_keys}
        if key_id not in keys:
            raise KeyMissing(f"Seed key {key_id} is not among this server's secrets.")
        return keys[key_id]

    def signer(self, house: House) -> Signer:
        """The signer of the house's current log key."""
        self._forget_if_due()
        if (current := house.log_keys[-1]) not in (signers := self._signers):
            held = (log_signer(house.store, key) for key in self.load().log_keys)
            signers = self._signers = {str(signer.key): signer for signer in held}
        if current not in signers:
            raise KeyMissing(
                f"The log key {current} is not among this server's secrets. Give it the newest"
                " secrets. If no copy has that key, run `keys rotate log --lost`, or give `restore`"
                " --log-key-lost."
            )
        return signers[current]

    def has_log_key(self, house: House) -> bool:
        """Whether the secrets hold the house's current log key."""
        held = (str(log_signer(house.store, key).key) for key in self.load().log_keys)
        return house.log_keys[-1] in held

    def _forget_if_due(self) -> None:
        if time.monotonic() - self._forgotten_at >= self.max_age:
            self._seed_keys, self._signers, self._token_secret = {}, {}, b""
            self._forgotten_at = time.monotonic()
