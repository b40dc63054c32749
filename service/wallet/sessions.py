"""Launch: open the player's account if it is new, and issue a token that describes the session."""

from typing import Any

from service.casino import Casino
from service.domain.brands import MAIN
from service.domain.player.commands import EnsureAccount
from service.domain.player.refusals import PlayerNotFound
from service.play.players import Players
from service.play.tokens import Session
from service.refusals import InvalidValue
from service.wallet.settlement import wallet_of


def open_session(
    casino: Casino,
    actor: str,
    player: str,
    session: str,
    wallet: str | None = None,
    brand: str | None = None,
    currency: str | None = None,
    **page: Any,
) -> dict[str, str]:
    """The token and its expiry. `page` is what the table page is told: the rest of a Session."""
    if table := page.get("table"):
        casino.house.current().table(table)
    if wallet == "seamless":
        wallet_of(casino)
    is_main = brand in (None, MAIN) and currency in (None, casino.house.current().currency)
    if wallet is None and is_main and casino.shared.current().wallet_url:
        _check_is_open(casino.players, player)
    ensure = EnsureAccount(None if wallet is None else wallet == "seamless", brand, currency)
    account = casino.players.execute(player, ensure, actor).player
    launched = Session(session, casino.clock(), account.net, **page)
    return casino.tokens.issue(casino.house.current(), account, actor, launched)


def _check_is_open(players: Players, player: str) -> None:
    try:
        players.get(player)
    except PlayerNotFound:
        raise InvalidValue(
            'wallet: Say "seamless" or "purse" for a new player. It is fixed for ever.'
        ) from None
