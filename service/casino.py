"""Every part of the service, wired together over one log.

Only routes, jobs and commands hold a Casino. Each part is given just the parts that it needs.
"""

from functools import cache

from service.clock import Clock
from service.domain.markets import home_market
from service.integrity.checkpoints import CheckpointSigner
from service.integrity.proofs import Prover
from service.integrity.scrub import Scrubber
from service.integrity.witnesses.cosigning import Cosigning
from service.log.receipts import Mark, Receipt, sign_receipt
from service.play.players import Players
from service.play.seed_retirement import SeedRetirement
from service.play.tokens import Tokens
from service.projections.archiver import Archiver
from service.projections.histories.projection import HistoryIndex
from service.projections.lag import lags
from service.projections.ledger.projection import Ledger
from service.projections.runner import Runner
from service.projections.tree import Tree
from service.projections.verifier.projection import Verifier
from service.reconciliation.breaks import Breaks
from service.reconciliation.closing import DayCloser
from service.reconciliation.standing import Standing
from service.reconciliation.sweep import Sweeper
from service.reconciliation.wallet import WalletBreaks
from service.recovery.adoption import Adoption
from service.recovery.attachment import Attachment
from service.recovery.plan import Planner
from service.recovery.rebuild import Rebuilder
from service.recovery.refill import Refiller
from service.recovery.restore import Restorer
from service.recovery.trim import Trimmer
from service.settings import Settings
from service.store.clock_guard import ClockGuard
from service.store.house import HouseStore
from service.store.log import Log
from service.store.shared_settings import SharedSettingsStore
from service.store.vault import Vault
from service.views.players import PlayerViews
from service.wallet.bets import Bets
from service.wallet.sessions import Sessions
from service.wallet.settlement import Settlement
from service.wallet.wallets import Wallets


class Casino:
    """One store's parts. What is stored or decided is timed by `clock_guard`, not by `clock`."""

    def __init__(
        self,
        settings: Settings,
        shared: SharedSettingsStore,
        vault: Vault,
        log: Log,
        clock: Clock,
        guard: ClockGuard,
    ) -> None:
        self.settings, self.shared, self.vault, self.log = settings, shared, vault, log
        self.clock, self.clock_guard = clock, guard
        self.database = database = log.database
        self.house = house = HouseStore(log, guard, settings.house_seconds)

        # Play
        self.players = players = Players(log, house, vault, guard)
        self.tokens = Tokens(vault, guard, settings.token_seconds)
        self.seed_retirement = SeedRetirement(log, house, players)
        self.wallets = Wallets(shared, settings)
        self.settlement = Settlement(log, house, players, self.wallets, guard)
        self.sessions = Sessions(house, players, self.tokens, self.wallets)
        self.bets = Bets(log, players, self.wallets, self.settlement)

        # Projections
        self.tree = tree = Tree(log)
        self.verifier = Verifier(
            log, house.refresh, guard.corrected, lambda: shared.current().clock_allowance
        )
        home = cache(lambda: home_market(house.last_known()))
        read_models = [model(database, home) for model in (HistoryIndex, Ledger)]
        self.runner = runner = Runner(
            log, lambda: house.last_known().epoch, Archiver(log), tree, self.verifier, *read_models
        )
        self.views = PlayerViews(house, shared, self.verifier, clock)

        # Integrity
        self.checkpoints = CheckpointSigner(log, house, vault, tree, runner)
        self.prover = Prover(log, house, tree)
        self.scrubber = Scrubber(log, house, tree, self.verifier)
        self.cosigning = Cosigning(log, house, tree, shared, clock)

        # Reconciliation
        wallet_breaks = WalletBreaks(log, house, players, vault, self.seed_retirement, clock)
        self.breaks = Breaks(database, house, players, wallet_breaks)
        self.sweeper = Sweeper(log, house, self.breaks, clock)
        self.day_closer = DayCloser(log, house, self.sweeper, guard, clock)

        # Recovery
        folder = settings.data_dir
        adoption = Adoption(log, runner, vault, shared, folder, clock)
        self.attachment = Attachment(log, house, runner, adoption, folder)
        self.rebuilder = Rebuilder(log, runner, folder, guard, clock)
        self.refiller = Refiller(log, runner, self.attachment, vault, folder)
        planner = Planner(log, tree, vault, folder)
        self.restorer = Restorer(
            log, house, runner, shared, self.attachment, self.refiller, planner, clock
        )
        self.trimmer = Trimmer(log, house, tree, runner, shared, settings)

    def close(self) -> None:
        self.shared.close()
        self.log.connection.close()
        self.database.close()
        self.wallets.close()

    def receipt(self, mark: Mark) -> Receipt:
        house = self.house.current()
        return sign_receipt(self.vault.signer(house), house.store, house.epoch, mark)

    def standing(self, brand: str | None = None) -> Standing:
        house, now = self.house.last_known(), self.clock()
        behind = lags(self.log, self.runner.projections, now)
        return Standing(
            self.database, house, self.players, self.sweeper, self.breaks, behind, now, brand
        )
