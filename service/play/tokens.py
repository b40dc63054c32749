"""Player tokens: signed, expiring, and ended by a launch, a logout, a revocation or a restore."""

from datetime import timedelta
from functools import lru_cache
from hashlib import sha256
from typing import Any

from itsdangerous import BadData, URLSafeSerializer
from msgspec import Struct
from msgspec.structs import astuple

from service.clock import Clock, Instant, later
from service.domain.house.state import House
from service.domain.player.state import Player
from service.refusals import Unauthorized
from service.store.vault import Vault

_PURPOSE = "player token"
_REMEMBERED = 20_000
_REVOKED = "This token was revoked, or its session has ended. Ask the operator for a new one."


class Session(Struct, frozen=True):
    """A session that an operator launched. `net_before` is the player's `net` at its start."""

    id: str
    started_at: Instant
    net_before: int
    table: str | None = None
    lobby_url: str | None = None
    reality_check_minutes: int | None = None
    language: str | None = None
    cashier_url: str | None = None


class Claims(Struct, frozen=True):
    """What a player's token says. `issuer` is the actor who asked for it."""

    player: str
    store: str
    epoch: int
    revocations: int
    expires_at: Instant
    issuer: str
    session: Session | None = None

    def admit(self, player: Player) -> None:
        if player.revocations != self.revocations:
            raise Unauthorized(_REVOKED)


class Tokens:
    def __init__(self, vault: Vault, clock: Clock, seconds: int) -> None:
        self._vault, self._clock, self._lifetime = vault, clock, timedelta(seconds=seconds)
        self._signed_claims = lru_cache(_REMEMBERED)(_check_signature)

    def issue(
        self, house: House, player: Player, issuer: str, session: Session | None = None
    ) -> dict[str, str]:
        expires_at = later(self._clock(), self._lifetime)
        claims = Claims(
            player.id, house.store, house.epoch, player.revocations, expires_at, issuer, session
        )
        token = serializer(self._vault.token_secret(), _PURPOSE).dumps(_pack(claims))
        return {"token": token, "expires_at": expires_at}

    def read(self, house: House, token: str) -> Claims:
        """The claims of a token in date. `Claims.admit` checks the player's own revocations."""
        claims = self.read_of_any_age(house, token)
        if claims.expires_at <= self._clock():
            raise Unauthorized(f"This token expired at {claims.expires_at}.")
        return claims

    def read_of_any_age(self, house: House, token: str) -> Claims:
        claims = self._signed_claims(self._vault.token_secret(), token)
        if (claims.store, claims.epoch) != (house.store, house.epoch):
            raise Unauthorized("This token is from another store, or from before a restore.")
        kind, _, name = claims.issuer.partition(":")
        if kind == "staff" and name in house.tokens_revoked:
            raise Unauthorized(_REVOKED)
        return claims


def _check_signature(secret: bytes, token: str) -> Claims:
    try:
        return _unpack(serializer(secret, _PURPOSE).loads(token))
    except (BadData, ValueError):
        raise Unauthorized("This is no staff key or player token of this store.") from None


def serializer(secret: bytes, purpose: str) -> URLSafeSerializer:
    """Signs values for one `purpose`. A signature for another purpose is refused."""
    return URLSafeSerializer(secret, purpose, signer_kwargs={"digest_method": sha256})


def _pack(claims: Claims) -> list[object]:
    """The claims as a token's list. Tokens outlive an upgrade, so each field keeps its place."""
    last = f"{claims.expires_at} {claims.issuer}"
    session = astuple(claims.session) if claims.session else ()
    return [claims.player, claims.store, claims.epoch, claims.revocations, last, *session]


def _unpack(fields: list[Any]) -> Claims:
    player, store, epoch, revocations, last, *more = fields
    expires_at, issuer = last.split(" ")
    session = Session(*more) if more else None
    return Claims(player, store, epoch, revocations, expires_at, issuer, session)
