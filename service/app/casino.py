"""The parts that use cases work with. `service.bootstrap` builds them."""

from dataclasses import dataclass

from service.adapters.database.connection import Database
from service.adapters.files.vault import Vault
from service.adapters.log import Log
from service.adapters.wallet.client import WalletClient
from service.app.checkpoints import CheckpointSigner
from service.app.clock_guard import ClockGuard
from service.app.house import HouseStore
from service.app.play import Players
from service.app.tokens import Tokens
from service.clock import Clock
from service.log.receipts import Mark, Receipt, sign_receipt
from service.projections.runner import Runner
from service.projections.tree import Tree
from service.projections.verifier import Verifier
from service.settings import Settings


@dataclass(frozen=True)
class Casino:
    """`clock` is unchecked. Whatever is stored or decided takes its time from `clock_guard`."""

    settings: Settings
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
    wallet: WalletClient | None

    @property
    def database(self) -> Database:
        return self.log.database

    def close(self) -> None:
        self.log.connection.close()
        self.database.close()
        if self.wallet:
            self.wallet.close()

    def receipt(self, mark: Mark) -> Receipt:
        house = self.house.current()
        return sign_receipt(self.vault.signer(house), house.store, house.epoch, mark)
