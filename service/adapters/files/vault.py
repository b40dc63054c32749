"""Where secrets are kept: a file in the data folder, or the environment. Never Redis."""

import secrets
from collections.abc import Callable

import msgspec

from service.adapters.files.durable import locked, write_durably
from service.domain.house.keyring import Keyring, log_signer, seed_key_id
from service.domain.house.state import House
from service.log.mac import Mac
from service.log.notes import Signer
from service.refusals import Conflict, Unavailable
from service.settings import Settings


class KeyMissing(Unavailable):
    """This process lacks a secret that the house's history names."""


def new_secret() -> bytes:
    return secrets.token_bytes(32)


class Vault:
    """Reads the secrets again on a miss, so that a rotated key needs no restart."""

    def __init__(self, settings: Settings) -> None:
        self.path = settings.data_dir / "secrets.json"
        self.inline = settings.secrets
        self._seed_keys: dict[str, bytes] = {}
        self._signers: dict[str, Signer] = {}
        self._macs: dict[str, Mac] = {}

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
        """Keyed from the first log key, which every copy of the secrets has, however old.

        The token secret would not do, since a rotation replaces it.
        """
        if purpose not in self._macs:
            if not (log_keys := self.load().log_keys):
                raise KeyMissing("This server's secrets hold no log key.")
            self._macs[purpose] = Mac(log_keys[0], purpose)
        return self._macs[purpose]

    def seed_key(self, key_id: str) -> bytes:
        if key_id not in self._seed_keys:
            self._seed_keys = {seed_key_id(key): key for key in self.load().seed_keys}
        if key_id not in self._seed_keys:
            raise KeyMissing(f"Seed key {key_id} is not among this server's secrets.")
        return self._seed_keys[key_id]

    def signer(self, house: House) -> Signer:
        """The signer of the house's current log key."""
        current = house.log_keys[-1]
        if current not in self._signers:
            signers = (log_signer(house.store, key) for key in self.load().log_keys)
            self._signers = {str(signer.key): signer for signer in signers}
        if current not in self._signers:
            raise KeyMissing(f"The log key {current} is not among this server's secrets.")
        return self._signers[current]
