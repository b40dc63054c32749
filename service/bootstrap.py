"""Build a Casino from the settings. Only entry points import this. Nothing connects until used."""

# A move between databases copies the tables that are defined, so every one must be imported.
from functools import cache

import service.statements.tables  # noqa: F401
from service.casino import Casino
from service.clock import Clock, now
from service.domain.markets import home_market
from service.integrity.checkpoints import CheckpointSigner
from service.integrity.proofs import Prover
from service.integrity.scrub import Scrubber
from service.integrity.witnesses.cosigning import Cosigning
from service.play.players import Players
from service.play.seed_retirement import SeedRetirement
from service.play.tokens import Tokens
from service.projections.archiver import Archiver
from service.projections.histories.projection import HistoryIndex
from service.projections.ledger.projection import Ledger
from service.projections.luck import LuckMonitor
from service.projections.runner import Runner
from service.projections.tree import Tree
from service.projections.verifier.projection import Verifier
from service.reconciliation.breaks import Breaks
from service.reconciliation.closing import DayCloser
from service.reconciliation.sweep import Sweeper
from service.reconciliation.wallet import WalletBreaks
from service.recovery.adoption import Adoption
from service.recovery.database import Attachment
from service.recovery.plan import Planner
from service.recovery.rebuild import Rebuilder
from service.recovery.refill import Refiller
from service.recovery.restore import Restorer
from service.recovery.trim import Trimmer
from service.settings import Settings, database_url
from service.store.clock_guard import ClockGuard
from service.store.database.checkpoints import CheckpointTable
from service.store.database.connection import Database
from service.store.files.checkpoint_folder import CheckpointFolder
from service.store.house import HouseStore
from service.store.log import Log
from service.store.redis.connection import Connection, connect
from service.store.shared_settings import SharedSettingsStore
from service.store.vault import Vault
from service.store.watermarks import Watermarks
from service.wallet.bets import Bets
from service.wallet.sessions import Sessions
from service.wallet.settlement import Settlement
from service.wallet.wallets import Wallets


def open_casino(
    settings: Settings,
    connection: Connection | None = None,
    clock: Clock = now,
    reference: Clock | None = None,
    database: Database | None = None,
) -> Casino:
    """The caller's own `clock`, such as a demo's past, is trusted unless given a `reference`."""
    vault = Vault(settings)
    database = database or Database(database_url(settings), lambda: attachment.check())
    storage = CheckpointFolder(settings.data_dir) if database.file else CheckpointTable(database)
    shared = SharedSettingsStore(connection or connect(settings), database, vault, settings)
    connection = connection or connect(settings, lambda: shared.current().replicas)
    watermarks = Watermarks(storage, settings.house_seconds)
    log = Log(connection, database, watermarks, lambda: vault.mac("redis"))
    guard = ClockGuard(log, clock, reference, trusted=clock is not now and reference is None)
    house = HouseStore(log, guard, settings.house_seconds)
    tree = Tree(log)
    verifier = Verifier(
        log, house.refresh, guard.corrected, lambda: shared.current().clock_allowance
    )
    home = cache(lambda: home_market(house.last_known()))
    read_models = (
        HistoryIndex(database, home),
        Ledger(database, home),
        LuckMonitor(database, home),
    )
    runner = Runner(
        log, lambda: house.last_known().epoch, Archiver(log), tree, verifier, *read_models
    )
    players = Players(log, house, vault, guard)
    tokens = Tokens(vault, guard, settings.token_seconds)
    wallets = Wallets(shared, settings)
    settlement = Settlement(log, house, players, wallets, guard)
    seed_retirement = SeedRetirement(log, house, players)
    wallet_breaks = WalletBreaks(log, house, players, vault, seed_retirement, clock)
    breaks = Breaks(database, house, players, wallet_breaks, clock)
    sweeper = Sweeper(log, house, breaks, clock)
    adoption = Adoption(log, runner, vault, shared, settings.data_dir, clock)
    attachment = Attachment(log, house, runner, adoption, settings.data_dir)
    planner = Planner(log, tree, vault, settings.data_dir)
    return Casino(
        settings=settings,
        shared=shared,
        clock=clock,
        clock_guard=guard,
        vault=vault,
        log=log,
        house=house,
        players=players,
        verifier=verifier,
        tree=tree,
        runner=runner,
        checkpoints=CheckpointSigner(log, house, vault, tree, runner),
        tokens=tokens,
        seed_retirement=seed_retirement,
        wallets=wallets,
        settlement=settlement,
        sessions=Sessions(house, players, tokens, wallets),
        bets=Bets(log, players, wallets, settlement),
        breaks=breaks,
        sweeper=sweeper,
        day_closer=DayCloser(log, house, sweeper, guard, clock),
        rebuilder=Rebuilder(log, runner, settings.data_dir, guard, clock),
        adoption=adoption,
        attachment=attachment,
        refiller=Refiller(log, runner, attachment, vault, settings.data_dir),
        restorer=Restorer(log, house, runner, shared, attachment, planner, clock),
        scrubber=Scrubber(log, house, tree, verifier),
        cosigning=Cosigning(log, house, tree, shared, clock),
        trimmer=Trimmer(log, house, tree, runner, shared, settings),
        prover=Prover(log, house, tree),
    )


def with_clock(casino: Casino, clock: Clock) -> Casino:
    """The same store at another time, such as a demo's past week."""
    return open_casino(casino.settings, casino.log.connection, clock, database=casino.database)
