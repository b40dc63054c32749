"""Build a Casino from the settings. Only entry points import this. Nothing connects until used."""

from service.adapters.files.checkpoint_folder import CheckpointFolder
from service.adapters.files.vault import Vault
from service.adapters.log import Log
from service.adapters.redis.connection import Connection, connect
from service.adapters.watermarks import Watermarks
from service.app.casino import Casino
from service.app.checkpoints import CheckpointSigner
from service.app.house import HouseStore
from service.app.play import Players
from service.app.tokens import Tokens
from service.clock import Clock, now
from service.projections.tree import Tree
from service.projections.verifier import Verifier
from service.settings import Settings


def open_casino(
    settings: Settings, connection: Connection | None = None, clock: Clock = now
) -> Casino:
    vault = Vault(settings)
    watermarks = Watermarks(CheckpointFolder(settings.data_dir), settings.house_seconds)
    log = Log(connection or connect(settings), watermarks)
    house = HouseStore(log, clock, settings.house_seconds)
    tree = Tree(log)
    return Casino(
        settings=settings,
        clock=clock,
        vault=vault,
        log=log,
        house=house,
        players=Players(log, house, vault, clock),
        verifier=Verifier(log, house.refresh),
        tree=tree,
        checkpoints=CheckpointSigner(log, house, tree, vault),
        tokens=Tokens(vault, clock, settings.token_seconds),
    )
