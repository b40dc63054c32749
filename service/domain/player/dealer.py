"""The dealer gives a decision the house, the time, and seeds from the secret keys."""

from collections.abc import Callable
from hashlib import sha256
from uuid import UUID

from msgspec import Struct

from service.clock import Instant
from service.domain.events.player import SeedCommitted
from service.domain.game.shuffle import commitment_to, hmac_sha256
from service.domain.house.state import House
from service.domain.player.refusals import SeedMismatch


class Dealer(Struct, frozen=True):
    """What `decide` knows beside the player and the command."""

    house: House
    now: Instant
    seed_key: Callable[[str], bytes]  # finds a secret key by its id, or raises
    entropy: Callable[[], str]  # gives fresh random text

    def commit(self, hand: int) -> SeedCommitted:
        key, salt = self.house.seed_keys[-1], self.entropy()
        return SeedCommitted(hand, commitment_to(self._derive(key, salt)), key, salt)

    def server_seed(self, seed: SeedCommitted) -> str:
        server_seed = self._derive(seed.key, seed.salt)
        if commitment_to(server_seed) != seed.commitment:
            raise SeedMismatch(f"Seed key {seed.key} does not give the seed of hand {seed.hand}.")
        return server_seed

    def new_id(self, kind: str) -> str:
        """An id for a call to the wallet. It is random, so that no id repeats after a restore."""
        return uuid_of(f"{kind} {self.entropy()}")

    def _derive(self, key: str, salt: str) -> str:
        return hmac_sha256(self.seed_key(key), salt).hex()


def uuid_of(text: str) -> str:
    """A UUID derived from `text`. Wallets commonly keep ids in a column of that type."""
    return str(UUID(bytes=sha256(text.encode()).digest()[:16], version=4))
