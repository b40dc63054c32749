"""A demo's guests. No operator renews their tokens, so an expired one still earns a new one."""

import secrets

from service.domain.house.state import House
from service.domain.player import commands
from service.domain.player.decide import check_demo
from service.log.envelope import history_of
from service.play.players import Executed, Players
from service.play.tokens import Claims, Tokens
from service.refusals import Unauthorized

_PREFIX = "guest-"


def admit_guest(
    house: House, players: Players, tokens: Tokens, token: str | None = None
) -> tuple[Executed, dict[str, str]]:
    """The guest whose earlier token this is, or a new one if there is none; and a fresh token."""
    check_demo(house)
    guest = _returning(players, tokens.read_of_any_age(house, token)) if token else _new(players)
    return guest, tokens.issue(house, guest.player, history_of(guest.player.id))


def _new(players: Players) -> Executed:
    guest = _PREFIX + secrets.token_hex(5)
    players.execute(guest, commands.OpenAccount(), history_of(guest))
    return players.execute(guest, commands.Refill(), history_of(guest))


def _returning(players: Players, claims: Claims) -> Executed:
    own_issue = claims.issuer == history_of(claims.player)
    if not (own_issue and claims.player.startswith(_PREFIX)):
        raise Unauthorized("This is not a guest's token. Ask the operator for a new one.")
    player, mark = players.get(claims.player)
    claims.admit(player)
    return Executed(player, mark, None)
