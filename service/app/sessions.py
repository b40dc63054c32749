"""Launch: open the player's account if it is new, and issue a token that describes the session."""

from typing import Any

from service.app.casino import Casino
from service.app.tokens import Session
from service.app.wallet import wallet_of
from service.domain.player.commands import EnsureAccount


def open_session(
    casino: Casino, actor: str, player: str, session: str, wallet: str | None = None, **page: Any
) -> dict[str, str]:
    """The token and its expiry. `page` is what the table page is told: the rest of a Session."""
    if table := page.get("table"):
        casino.house.current().table(table)
    if wallet == "seamless":
        wallet_of(casino)
    ensure = EnsureAccount(None if wallet is None else wallet == "seamless")
    account = casino.players.execute(player, ensure, actor).player
    launched = Session(session, casino.clock(), account.net, **page)
    return casino.tokens.issue(casino.house.current(), account, actor, launched)
