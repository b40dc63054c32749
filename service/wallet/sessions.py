"""Launch: open the player's account if it is new, and issue a token that describes the session."""

from typing import Any

from service.clock import Clock
from service.domain.brands import MAIN
from service.domain.player.commands import EnsureAccount
from service.domain.player.refusals import PlayerNotFound
from service.play.players import Players
from service.play.tokens import Session, Tokens
from service.refusals import InvalidValue
from service.store.house import HouseStore
from service.wallet.wallets import Wallets


class Sessions:
    def __init__(
        self, house: HouseStore, players: Players, tokens: Tokens, wallets: Wallets, clock: Clock
    ) -> None:
        self._house, self._players, self._tokens = house, players, tokens
        self._wallets, self._clock = wallets, clock

    def open(
        self,
        actor: str,
        player: str,
        session: str,
        wallet: str | None = None,
        brand: str | None = None,
        currency: str | None = None,
        **page: Any,
    ) -> dict[str, str]:
        """The token and its expiry. `page` is the rest of a Session, for the table page."""
        if table := page.get("table"):
            self._house.current().table(table)
        if wallet == "seamless":
            self._wallets.client()
        is_main = brand in (None, MAIN) and currency in (None, self._house.current().currency)
        if wallet is None and is_main and self._wallets.find():
            _check_is_open(self._players, player)
        ensure = EnsureAccount(None if wallet is None else wallet == "seamless", brand, currency)
        account = self._players.execute(player, ensure, actor).player
        launched = Session(session, self._clock(), account.net, **page)
        return self._tokens.issue(self._house.current(), account, actor, launched)


def _check_is_open(players: Players, player: str) -> None:
    try:
        players.get(player)
    except PlayerNotFound:
        raise InvalidValue(
            'wallet: Say "seamless" or "purse" for a new player. It is fixed for ever.'
        ) from None
