"""The parts that use cases work with. `service.bootstrap` builds them."""

from dataclasses import dataclass, field

from service.clock import Clock
from service.integrity.checkpoints import CheckpointSigner
from service.log.receipts import Mark, Receipt, sign_receipt
from service.play.players import Players
from service.play.tokens import Tokens
from service.projections.runner import Runner
from service.projections.tree import Tree
from service.projections.verifier.projection import Verifier
from service.settings import Settings
from service.store.clock_guard import ClockGuard
from service.store.database.connection import Database
from service.store.house import HouseStore
from service.store.log import Log
from service.store.shared_settings import SharedSettingsStore
from service.store.vault import KeyMissing, Vault
from service.wallet.client import WalletClient
from service.wallet.signing import SECRET_VARIABLE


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
