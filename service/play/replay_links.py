"""Links that open one settled hand on the replay page, for anyone who holds them.

Nothing is stored. A link is signed with the token secret, so rotating that ends every link.
"""

from datetime import timedelta

from itsdangerous import BadData
from msgspec import Struct
from msgspec.structs import astuple

from service.clock import Instant, later
from service.domain.player.state import Hand, commitment_prefix
from service.play.tokens import serializer
from service.refusals import NotFound
from service.store.vault import Vault

LIFETIME = timedelta(days=90)
_PURPOSE = "replay link"


class LinkNotFound(NotFound):
    """The link is damaged or has expired, or a restore has lost its hand."""


class ReplayLink(Struct, frozen=True):
    """What a link names. A restore can reuse a hand's number, so it has part of the commitment."""

    player: str
    hand: int
    commitment: str
    expires_at: Instant


def issue_link(vault: Vault, player: str, hand: Hand, now: Instant) -> str:
    link = ReplayLink(player, hand.number, commitment_prefix(hand.commitment), later(now, LIFETIME))
    return serializer(vault.token_secret(), _PURPOSE).dumps(astuple(link))


def read_link(vault: Vault, text: str, now: Instant) -> ReplayLink:
    try:
        link = ReplayLink(*serializer(vault.token_secret(), _PURPOSE).loads(text))
    except BadData:
        raise LinkNotFound("This link is damaged or was withdrawn. Ask for a new one.") from None
    if link.expires_at <= now:
        raise LinkNotFound(f"This link expired at {link.expires_at}. Ask for a new one.")
    return link
