"""All that a fault can reach."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass

from service.casino import Casino
from tests.chaos.clients import Clients
from tests.chaos.databases import DatabaseServer
from tests.chaos.layouts import Servers
from tests.chaos.nodes import Node
from tests.chaos.plan import Plan
from tests.chaos.product import Product
from tests.chaos.waiting import Stuck
from tests.faulty_wallet.accounts import WalletAccounts
from tests.faulty_wallet.server import FaultyWallet


@dataclass
class Scene:
    """`recover` returns once every server and shard has answered again.

    `casino` is the harness's own way into the two stores. Faults go to `wallet`, the main
    brand's, and never to `sound_wallet`, the second brand's.
    """

    plan: Plan
    servers: Servers
    database: DatabaseServer
    casino: Casino
    product: Product
    wallet: FaultyWallet
    sound_wallet: FaultyWallet
    clients: Clients
    chance: random.Random
    recover: Callable[[], None]

    @property
    def wallets(self) -> dict[str, WalletAccounts]:
        """The books of each brand's wallet."""
        return {"main": self.wallet.accounts, "uk": self.sound_wallet.accounts}

    def hold(self, seconds: float = 1) -> None:
        time.sleep(seconds * self.plan.hold * self.chance.uniform(0.5, 1.5))

    def run(self, *args: object) -> None:
        """One of the product's commands, which must succeed."""
        if (done := self.product.command(*args)).returncode:
            raise Stuck(f"`{args[0]}` failed: {done.stdout}{done.stderr}"[:1000])

    def some_shard(self) -> int:
        return self.chance.randrange(self.plan.shards)

    def some_primary(self) -> Node:
        return self.servers.owner(self.some_shard())
