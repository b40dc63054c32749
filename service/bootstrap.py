"""Build a Casino from the settings. Only entry points import this. Nothing connects until used."""

from service.adapters.files.checkpoint_folder import CheckpointFolder
from service.adapters.files.vault import Vault
from service.adapters.log import Log
from service.adapters.redis.connection import Connection, connect
from service.adapters.wallet.client import WalletClient
from service.adapters.watermarks import Watermarks
from service.app.casino import Casino
from service.app.checkpoints import CheckpointSigner
from service.app.clock_guard import ClockGuard
from service.app.house import HouseStore
from service.app.play import Players
from service.app.tokens import Tokens
from service.clock import Clock, now
from service.projections.tree import Tree
from service.projections.verifier import Verifier
from service.settings import Settings


def open_casino(
    settings: Settings,
    connection: Connection | None = None,
    clock: Clock = now,
    reference: Clock | None = None,
) -> Casino:
    """The caller's own `clock`, such as a demo's past, is trusted unless given a `reference`."""
    vault = Vault(settings)
    watermarks = Watermarks(CheckpointFolder(settings.data_dir), settings.house_seconds)
    log = Log(connection or connect(settings), watermarks)
    guard = ClockGuard(log, clock, reference, trusted=clock is not now and reference is None)
    house = HouseStore(log, guard, settings.house_seconds)
    tree = Tree(log)
    return Casino(
        settings=settings,
        clock=clock,
        clock_guard=guard,
        vault=vault,
        log=log,
        house=house,
        players=Players(log, house, vault, guard),
        verifier=Verifier(log, house.refresh),
        tree=tree,
        checkpoints=CheckpointSigner(log, house, tree, vault),
        tokens=Tokens(vault, guard, settings.token_seconds),
        wallet=WalletClient(url, settings.wallet_secret) if (url := settings.wallet_url) else None,
    )
