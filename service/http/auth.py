"""Who is calling, and whether they may."""

from contextlib import suppress
from enum import StrEnum

from msgspec import Struct

from service.clock import Clock
from service.domain.house.keyring import staff_key_hash
from service.domain.house.state import House
from service.domain.player.state import Player
from service.play.tokens import Claims, Tokens
from service.recovery.new_store import STAFF_KEY_PREFIX
from service.refusals import Forbidden, Unauthorized
from service.store.house import HouseStore


class Role(StrEnum):
    ANYONE = "anyone"
    PLAYER = "player"
    OPERATOR = "operator"
    AUDITOR = "auditor"
    OPS = "ops"


ANYONE = frozenset(Role)
OPERATOR = frozenset({Role.OPERATOR})
OPS = frozenset({Role.OPS})
OVERSEERS = frozenset({Role.AUDITOR, Role.OPS})
STAFF = OPERATOR | OVERSEERS
PLAYS = OPERATOR | {Role.PLAYER}
READS_PLAYER = STAFF | {Role.PLAYER}


class Caller(Struct, frozen=True):
    """Who sent a request. `name` is a player's id, a staff key's name, or else an address.

    A staff key with a `brand` sees that brand alone.
    """

    role: Role
    name: str
    claims: Claims | None = None
    brand: str | None = None

    @property
    def actor(self) -> str:
        return f"player:{self.name}" if self.claims else f"staff:{self.name}"

    @property
    def session(self) -> str | None:
        """The operator's id for the session, if the token came from a launch."""
        return self.claims.session.id if self.claims and self.claims.session else None

    def admit(self, player: Player) -> None:
        """Refuse a revoked token. It takes the player, since revocations are in their history."""
        if self.claims:
            self.claims.admit(player)


def identify(houses: HouseStore, tokens: Tokens, clock: Clock, authorization: str) -> Caller:
    scheme, _, secret = authorization.partition(" ")
    secret = secret.strip()
    if scheme.lower() != "bearer" or not secret:
        raise Unauthorized("Send `Authorization: Bearer …` with a player token or a staff key.")
    if secret.startswith(STAFF_KEY_PREFIX):
        return _staff(houses, clock, staff_key_hash(secret))
    claims = tokens.read(houses.current(), secret)
    return Caller(Role.PLAYER, claims.player, claims)


def has_staff_key(house: House, clock: Clock, authorization: str) -> bool:
    with suppress(Unauthorized):
        _staff_in(house, clock, staff_key_hash(authorization.partition(" ")[2].strip()))
        return True
    return False


def authorize(caller: Caller, allow: frozenset[Role], player_id: str | None) -> None:
    if caller.role not in allow:
        raise Forbidden(f"This needs the role {' or '.join(sorted(allow))}, not {caller.role}.")
    if caller.role is Role.PLAYER and player_id not in (None, caller.name):
        raise Forbidden(f"This token is for the player {caller.name} alone.")


def _staff(houses: HouseStore, clock: Clock, key_hash: str) -> Caller:
    """Look the key up in the last readable house, so that auditors can examine a damaged log."""
    house = houses.last_known()
    if key_hash not in house.staff:
        house = houses.last_known(refresh=True)  # it may have been issued a moment ago
    return _staff_in(house, clock, key_hash)


def _staff_in(house: House, clock: Clock, key_hash: str) -> Caller:
    key = house.staff.get(key_hash)
    if key is None or key.name in house.revoked:
        raise Unauthorized("This staff key is unknown or revoked.")
    if key.expires and key.expires <= clock():
        raise Unauthorized(f"This staff key expired at {key.expires}. Issue another.")
    return Caller(Role(key.role), key.name, brand=key.brand)
