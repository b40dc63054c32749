"""Launch: open the player's account if it is new, end their earlier tokens, and issue a new one."""

from functools import partial
from typing import Any

from msgspec import UNSET, UnsetType
from msgspec.structs import astuple

from service.domain.brands import MAIN
from service.domain.events.player import SessionStarted, StakeCapSet
from service.domain.house.state import House
from service.domain.player.commands import EnsureAccount
from service.domain.player.guards.seats import check_launch
from service.domain.player.opening import as_opened
from service.domain.player.state import Player
from service.play.players import Players
from service.play.tokens import Session, Tokens
from service.refusals import InvalidValue
from service.store.house import HouseStore
from service.wallet.wallets import Wallets


class Sessions:
    def __init__(
        self, house: HouseStore, players: Players, tokens: Tokens, wallets: Wallets
    ) -> None:
        self._house, self._players, self._tokens = house, players, tokens
        self._wallets = wallets

    def open(
        self,
        actor: str,
        player: str,
        session: str,
        wallet: str | None = None,
        brand: str | None = None,
        currency: str | None = None,
        max_stake: int | UnsetType | None = UNSET,
        **page: Any,
    ) -> tuple[Player, dict[str, str]]:
        """The account, and its token. `page` is the rest of a Session, for the table page."""
        if table := page.get("table"):
            self._house.current().table(table)
        ensure = EnsureAccount(None if wallet is None else wallet == "seamless", brand, currency)
        admit = partial(self._admit, ensure, table)
        self._players.execute(player, ensure, actor, admit=admit)
        if max_stake is not UNSET:
            self._players.execute(player, StakeCapSet(max_stake), actor)
        account = self._players.execute(player, SessionStarted(session), actor).player
        launched = Session(*astuple(account.session), **page)
        return account, self._tokens.issue(self._house.current(), account, actor, launched)

    def _admit(self, asked: EnsureAccount, table: str | None, player: Player) -> None:
        house = self._house.current()
        if not player.exists and asked.seamless is not False:
            self._check_wallet(asked, house)
        if table:
            check_launch(as_opened(player, asked, house), house, table)

    def _check_wallet(self, asked: EnsureAccount, house: House) -> None:
        """Open no seamless account that has no wallet, and no purse by mistake."""
        brand = house.brand(asked.brand or MAIN).id
        if asked.seamless or brand != MAIN or asked.currency not in (None, house.currency):
            self._wallets.client(brand)
        elif MAIN in self._wallets.urls:
            raise InvalidValue(
                'wallet: Say "seamless" or "purse" for a new player. It is fixed for ever.'
            )
