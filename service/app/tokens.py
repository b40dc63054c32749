"""Player tokens: signed, expiring, and ended by a TokensRevoked event or a restore."""

from datetime import timedelta
from functools import cached_property, lru_cache
from hashlib import sha256

from itsdangerous import BadData, URLSafeSerializer
from msgspec import Struct
from msgspec.structs import astuple

from service.adapters.files.vault import Vault
from service.clock import Clock, Instant, later
from service.domain.house.state import House
from service.domain.player.state import Player
from service.refusals import Unauthorized

_REMEMBERED = 20_000


class Claims(Struct, frozen=True):
    player: str
    store: str
    epoch: int
    revocations: int
    expires_at: Instant

    def admit(self, player: Player) -> None:
        if player.revocations != self.revocations:
            raise Unauthorized("This token was revoked. Ask the operator for a new one.")


class Tokens:
    def __init__(self, vault: Vault, clock: Clock, seconds: int) -> None:
        self._vault, self._clock, self._lifetime = vault, clock, timedelta(seconds=seconds)
        self._signed_claims = lru_cache(_REMEMBERED)(self._check_signature)

    def issue(self, house: House, player: Player) -> dict[str, str]:
        expires_at = later(self._clock(), self._lifetime)
        claims = Claims(player.id, house.store, house.epoch, player.revocations, expires_at)
        return {"token": self._serializer.dumps(astuple(claims)), "expires_at": expires_at}

    def read(self, house: House, token: str) -> Claims:
        """The claims of a token in date. Whether it was revoked is for `Claims.admit` to say."""
        claims = self._signed_claims(token)
        if claims.expires_at <= self._clock():
            raise Unauthorized(f"This token expired at {claims.expires_at}.")
        if (claims.store, claims.epoch) != (house.store, house.epoch):
            raise Unauthorized("This token is from another store, or from before a restore.")
        return claims

    def _check_signature(self, token: str) -> Claims:
        try:
            return Claims(*self._serializer.loads(token))
        except BadData:
            raise Unauthorized("This is no staff key or player token of this store.") from None

    @cached_property
    def _serializer(self) -> URLSafeSerializer:
        secret = self._vault.load().token_secret
        return URLSafeSerializer(secret, "player token", signer_kwargs={"digest_method": sha256})
