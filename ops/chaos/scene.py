"""All that a fault can reach."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass

from ops.chaos.clients import Clients
from ops.chaos.layouts import Servers
from ops.chaos.nodes import Node
from ops.chaos.plan import Plan
from ops.chaos.product import Product
from ops.faulty_wallet.server import FaultyWallet


@dataclass
class Scene:
    """`recover` returns once every server and shard has answered again."""

    plan: Plan
    servers: Servers
    product: Product
    wallet: FaultyWallet
    clients: Clients
    chance: random.Random
    recover: Callable[[], None]

    def hold(self, seconds: float = 1) -> None:
        time.sleep(seconds * self.plan.hold * self.chance.uniform(0.5, 1.5))

    def some_shard(self) -> int:
        return self.chance.randrange(self.plan.shards)

    def some_primary(self) -> Node:
        return self.servers.owner(self.some_shard())
