"""A demo's guests. No operator renews their tokens, so an expired one still earns a new one."""

import secrets

from service.casino import Casino
from service.domain.player import commands
from service.domain.player.decide import check_demo
from service.log.envelope import history_of
from service.play.players import Executed
from service.refusals import Unauthorized

_PREFIX = "guest-"


def admit_guest(casino: Casino, token: str | None = None) -> tuple[Executed, dict[str, str]]:
    """The guest whose earlier token this is, or a new one if there is none; and a fresh token."""
    house = casino.house.current()
    check_demo(house)
    guest = _returning(casino, token) if token else _new(casino)
    return guest, casino.tokens.issue(house, guest.player, history_of(guest.player.id))


def _new(casino: Casino) -> Executed:
    guest = _PREFIX + secrets.token_hex(5)
    casino.players.execute(guest, commands.OpenAccount(), history_of(guest))
    return casino.players.execute(guest, commands.Refill(), history_of(guest))


def _returning(casino: Casino, token: str) -> Executed:
    claims = casino.tokens.read_of_any_age(casino.house.current(), token)
    own_issue = claims.issuer == history_of(claims.player)
    if not (own_issue and claims.player.startswith(_PREFIX)):
        raise Unauthorized("This is not a guest's token. Ask the operator for a new one.")
    player, mark = casino.players.get(claims.player)
    claims.admit(player)
    return Executed(player, mark, None)
