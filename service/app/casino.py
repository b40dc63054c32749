"""The parts that use cases work with. `service.bootstrap` builds them."""

from dataclasses import dataclass, field

from service.adapters.database.connection import Database
from service.adapters.files.vault import KeyMissing, Vault
from service.adapters.log import Log
from service.adapters.wallet.client import WalletClient
from service.adapters.wallet.signing import SECRET_VARIABLE
from service.app.checkpoints import CheckpointSigner
from service.app.clock_guard import ClockGuard
from service.app.house import HouseStore
from service.app.play import Players
from service.app.shared_settings import SharedSettingsStore
from service.app.tokens import Tokens
from service.clock import Clock
from service.log.receipts import Mark, Receipt, sign_receipt
from service.projections.runner import Runner
from service.projections.tree import Tree
from service.projections.verifier import Verifier
from service.settings import Settings


@dataclass(frozen=True, eq=False)
class Casino:
    """`clock` is unchecked. Whatever is stored or decided takes its time from `clock_guard`."""

    settings: Settings
    shared: SharedSettingsStore
    clock: Clock
    clock_guard: ClockGuard
    vault: Vault
    log: Log
    house: HouseStore
    players: Players
    verifier: Verifier
    tree: Tree
    runner: Runner
    checkpoints: CheckpointSigner
    tokens: Tokens
    wallet_clients: dict[str, WalletClient] = field(default_factory=dict)  # by URL

    @property
    def database(self) -> Database:
        return self.log.database

    @property
    def wallet(self) -> WalletClient | None:
        """The client of the wallet that the store's settings name now."""
        if (url := self.shared.current().wallet_url) is None:
            return None
        if url not in self.wallet_clients:
            if not (secret := self.settings.wallet_secret):
                raise KeyMissing(f"The store has a wallet. Restart with its {SECRET_VARIABLE}.")
            self.wallet_clients[url] = WalletClient(url, secret)
        return self.wallet_clients[url]

    def close(self) -> None:
        self.shared.close()
        self.log.connection.close()
        self.database.close()
        for client in self.wallet_clients.values():
            client.close()

    def receipt(self, mark: Mark) -> Receipt:
        house = self.house.current()
        return sign_receipt(self.vault.signer(house), house.store, house.epoch, mark)
