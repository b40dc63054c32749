"""Which wallet to call. The store's settings say, and they can change while a process runs."""

from service.domain.brands import MAIN
from service.refusals import Conflict
from service.settings import Settings, name_for
from service.store.shared_settings import SharedSettingsStore
from service.store.vault import KeyMissing
from service.wallet.client import CallSlots, WalletClient
from service.wallet.signing import SECRET_VARIABLE, URL_VARIABLE


class NoWallet(Conflict):
    """The store has no wallet for the account's brand."""


class Wallets:
    def __init__(self, shared: SharedSettingsStore, settings: Settings) -> None:
        self._shared, self._secret_of, self.slots = shared, settings.wallet_secret_of, CallSlots()
        self.clients: dict[tuple[str, str], WalletClient] = {}  # by brand and URL

    @property
    def urls(self) -> dict[str, str]:
        """Each brand's wallet URL."""
        return self._shared.current().wallet_urls

    def client(self, brand: str = MAIN) -> WalletClient:
        if (url := self.urls.get(brand)) is None:
            raise NoWallet(f"The brand {brand} has no wallet. Start with {option_for(brand)}.")
        if (brand, url) not in self.clients:
            if not (secret := self._secret_of(brand)):
                variable = name_for(brand, SECRET_VARIABLE)
                raise KeyMissing(f"The brand {brand} has a wallet. Restart with its {variable}.")
            self.clients[brand, url] = WalletClient(url, secret, brand=brand, slots=self.slots)
        return self.clients[brand, url]

    def close(self) -> None:
        for client in self.clients.values():
            client.close()


def option_for(brand: str) -> str:
    """How a server is given this brand's wallet."""
    return "--wallet-url" if brand == MAIN else name_for(brand, URL_VARIABLE)
