"""The parts that routes, jobs and commands call. `service.bootstrap` builds them."""

from dataclasses import dataclass

from service.clock import Clock
from service.integrity.checkpoints import CheckpointSigner
from service.integrity.proofs import Prover
from service.integrity.scrub import Scrubber
from service.integrity.witnesses.cosigning import Cosigning
from service.log.receipts import Mark, Receipt, sign_receipt
from service.play.players import Players
from service.play.seed_retirement import SeedRetirement
from service.play.tokens import Tokens
from service.projections.runner import Runner
from service.projections.tree import Tree
from service.projections.verifier.projection import Verifier
from service.reconciliation.breaks import Breaks
from service.reconciliation.closing import DayCloser
from service.reconciliation.sweep import Sweeper
from service.recovery.adoption import Adoption
from service.recovery.database import Attachment
from service.recovery.rebuild import Rebuilder
from service.recovery.refill import Refiller
from service.recovery.restore import Restorer
from service.recovery.trim import Trimmer
from service.settings import Settings
from service.store.clock_guard import ClockGuard
from service.store.database.connection import Database
from service.store.house import HouseStore
from service.store.log import Log
from service.store.shared_settings import SharedSettingsStore
from service.store.vault import Vault
from service.wallet.bets import Bets
from service.wallet.sessions import Sessions
from service.wallet.settlement import Settlement
from service.wallet.wallets import Wallets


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
    seed_retirement: SeedRetirement
    wallets: Wallets
    settlement: Settlement
    bets: Bets
    sessions: Sessions
    breaks: Breaks
    sweeper: Sweeper
    day_closer: DayCloser
    rebuilder: Rebuilder
    adoption: Adoption
    attachment: Attachment
    refiller: Refiller
    restorer: Restorer
    scrubber: Scrubber
    cosigning: Cosigning
    trimmer: Trimmer
    prover: Prover

    @property
    def database(self) -> Database:
        return self.log.database

    def close(self) -> None:
        self.shared.close()
        self.log.connection.close()
        self.database.close()
        self.wallets.close()

    def receipt(self, mark: Mark) -> Receipt:
        house = self.house.current()
        return sign_receipt(self.vault.signer(house), house.store, house.epoch, mark)
