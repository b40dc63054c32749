"""The one place that wires the parts together. Nothing here touches Redis until it is used."""

from dataclasses import dataclass

from service.checkpoint_folder import CheckpointFolder
from service.clock import Clock, now
from service.log.receipts import Mark, Receipt, sign_receipt
from service.settings import Settings
from service.store.connection import Connection, connect
from service.store.floors import Floors
from service.store.house import HouseStore
from service.store.log import Log
from service.store.notary import Notary
from service.store.players import Players
from service.store.tree import Tree
from service.store.verifier import Verifier
from service.tokens import Tokens
from service.vault import Vault


@dataclass(frozen=True)
class Casino:
    settings: Settings
    clock: Clock
    vault: Vault
    log: Log
    house: HouseStore
    players: Players
    verifier: Verifier
    tree: Tree
    notary: Notary
    tokens: Tokens

    def receipt(self, mark: Mark) -> Receipt:
        house = self.house.current()
        return sign_receipt(self.vault.signer(house), house.store, house.epoch, mark)


def open_casino(
    settings: Settings, connection: Connection | None = None, clock: Clock = now
) -> Casino:
    vault = Vault(settings)
    floors = Floors(CheckpointFolder(settings.data_dir), settings.house_seconds)
    log = Log(connection or connect(settings), floors)
    house = HouseStore(log, clock, settings.house_seconds)
    tree = Tree(log)
    return Casino(
        settings=settings,
        clock=clock,
        vault=vault,
        log=log,
        house=house,
        players=Players(log, house, vault, clock),
        verifier=Verifier(log, house),
        tree=tree,
        notary=Notary(log, house, tree, vault),
        tokens=Tokens(vault, clock, settings.token_seconds),
    )
