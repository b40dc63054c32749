"""Which wallet to call. The store's settings say, and they can change while a process runs."""

from service.refusals import Conflict
from service.store.shared_settings import SharedSettingsStore
from service.store.vault import KeyMissing
from service.wallet.client import WalletClient
from service.wallet.signing import SECRET_VARIABLE


class NoWallet(Conflict):
    """The server was started without --wallet-url."""


class Wallets:
    def __init__(self, shared: SharedSettingsStore, secret: str | None) -> None:
        self._shared, self._secret = shared, secret
        self.clients: dict[str, WalletClient] = {}  # by URL

    def find(self) -> WalletClient | None:
        """The client of the wallet that the store's settings name now, if they name one."""
        if (url := self._shared.current().wallet_url) is None:
            return None
        if url not in self.clients:
            if not self._secret:
                raise KeyMissing(f"The store has a wallet. Restart with its {SECRET_VARIABLE}.")
            self.clients[url] = WalletClient(url, self._secret)
        return self.clients[url]

    def client(self) -> WalletClient:
        if (client := self.find()) is None:
            raise NoWallet("Seamless play needs --wallet-url, on the API and on the workers.")
        return client

    def close(self) -> None:
        for client in self.clients.values():
            client.close()
