"""The Redis servers of a run. But for `Local`, they run on the files of ops/deploy."""

from collections.abc import Sequence
from contextlib import suppress

from redis import ResponseError
from redis.crc import REDIS_CLUSTER_HASH_SLOTS

from ops.local.folder import DataFolder
from ops.local.processes import LOOPBACK, free_port
from ops.local.redis_server import LocalRedis
from service.store.redis.keys import keys_of
from tests.chaos.nodes import Node, configured_node
from tests.chaos.proxy import Proxy
from tests.chaos.site import DEPLOY, ChaosSite
from tests.chaos.waiting import Stuck, wait_for

_FAILURE_MILLISECONDS = 1500  # sooner than a deployment would give a server up, to keep runs short


class Servers:
    """`nodes` hold the log, and `queue` RQ's keys. The URLs are what the product is given."""

    primary_count, replicas = 1, 0
    nodes: list[Node]
    queue: Node
    url: str
    queue_url: str

    def __init__(self, site: ChaosSite) -> None:
        self.site = site

    @property
    def proxies(self) -> set[Proxy]:
        return {node.proxy for node in (*self.nodes, self.queue)}

    def primaries(self) -> list[Node]:
        return [node for node in self.nodes if node.ask("ROLE")[0] == b"master"]

    def owner(self, shard: int) -> Node:
        for node in self.primaries():
            with suppress(ResponseError):
                node.ask("EXISTS", keys_of(shard).stream)
                return node
        raise Stuck(f"No primary holds shard {shard}.")

    def has_promoted(self, replica: Node) -> bool:
        return replica.ask("ROLE")[0] == b"master"

    def replica_of(self, primary: Node) -> Node:
        follows = [b"slave", LOOPBACK.encode(), primary.proxy.port]
        return next(node for node in self.nodes if node.ask("ROLE")[:3] == follows)

    def settle(self) -> None:
        """Wait until each primary has its replica, and that replica's data is on its disk."""
        wait_for("Redis to settle", self._settled)

    def add_replica(self, name: str) -> Node:
        """Of the first node."""
        self.nodes.append(self._data_node(name, f"replicaof {LOOPBACK} {self.nodes[0].port}"))
        self.settle()
        return self.nodes[-1]

    def repair(self, node: Node) -> None:
        if "aof-load-truncated yes" not in self.site.settings:
            node.repair(self.site.program)

    def _settled(self) -> bool:
        states = [node.info() for node in self.nodes]
        followed = [s for s in states if s["role"] == "master" and "online" in s.get("slave0", "")]
        following = [s for s in states if s.get("master_link_status") == "up"]
        rewriting = any(
            "1" in (s["aof_rewrite_in_progress"], s["aof_rewrite_scheduled"]) for s in following
        )
        return len(followed) == len(following) == len(states) - self.primary_count and not rewriting

    def _data_node(self, name: str, *more: str) -> Node:
        site = self.site

        def lines(node: Node) -> Sequence[str]:
            return [
                f'include "{DEPLOY / "redis.conf"}"',
                f'aclfile "{site.folder / "users.acl"}"',
                f"masterauth {site.password('replica')}",
                f"replica-announce-port {node.proxy.port}",
                *(line.replace("PROXY_PORT", str(node.proxy.port)) for line in more),
                *site.settings,
            ]

        node = configured_node(site, name, lines)
        node.start()
        return node

    def _start_queue(self) -> None:
        lines = ['save ""', f'aclfile "{self.site.folder / "users.acl"}"']
        self.queue = configured_node(self.site, "queue", lambda _: lines)
        self.queue.start()
        self.queue_url = self.site.url("queue", [self.queue.proxy.port])


class Local(Servers):
    """The Redis that `up` runs, which holds RQ's keys too."""

    def __init__(self, site: ChaosSite) -> None:
        super().__init__(site)
        folder = DataFolder(site.folder)
        server = LocalRedis(folder, site.cleanup.enter_context(folder.locked()))
        self.queue = node = Node(folder.redis, server.url, server.start, site.cleanup)
        self.nodes = [node]
        self.url = self.queue_url = f"{server.url.rpartition(':')[0]}:{node.proxy.port}"
        node.start()

    def repair(self, node: Node) -> None:
        """It mends its own file."""


class Single(Servers):
    def __init__(self, site: ChaosSite) -> None:
        super().__init__(site)
        self.nodes = [self._data_node("redis")]
        self.url = site.url("tower", [self.nodes[0].proxy.port])
        self._start_queue()


class WithSentinels(Servers):
    """A primary, a replica and three sentinels."""

    replicas = 1

    def __init__(self, site: ChaosSite) -> None:
        super().__init__(site)
        first = self._data_node("redis-1")
        self.nodes = [first, self._data_node("redis-2", f"replicaof {LOOPBACK} {first.proxy.port}")]
        self.sentinels = [self._sentinel(f"sentinel-{n}", first) for n in (1, 2, 3)]
        self.url = self.url_for("tower")
        self._start_queue()
        self.settle()

    def url_for(self, user: str) -> str:
        ports, password = [it.port for it in self.sentinels], self.site.password("sentinel")
        return self.site.url(user, ports, "sentinel", "/tower", sentinel_password=password)

    def has_promoted(self, replica: Node) -> bool:
        """Until every sentinel names it, the old primary's return can undo the failover."""
        named = f"address={LOOPBACK}:{replica.proxy.port},"
        return all(named in sentinel.info()["master0"] for sentinel in self.sentinels)

    def _sentinel(self, name: str, primary: Node) -> Node:
        text = (DEPLOY / "sentinel.conf").read_text()
        text = text.replace("PRIMARY_HOST PRIMARY_PORT", f"{LOOPBACK} {primary.proxy.port}")
        lines = [
            text.replace("SENTINEL_PASSWORD", self.site.password("sentinel")),
            f"sentinel down-after-milliseconds tower {_FAILURE_MILLISECONDS}",
            f"sentinel failover-timeout tower {2 * _FAILURE_MILLISECONDS}",
        ]
        node = configured_node(self.site, name, lambda _: lines, sentinel=True)
        node.start()
        node.ask("SENTINEL", "DEBUG", "PUBLISH-PERIOD", 200, "INFO-PERIOD", 200, "PING-PERIOD", 200)
        return node

    def _settled(self) -> bool:
        if not super()._settled():
            return False
        agreed = (
            f"status=ok,address={LOOPBACK}:{self.primaries()[0].proxy.port},slaves=1,sentinels=3"
        )
        return all(sentinel.info()["master0"].endswith(agreed) for sentinel in self.sentinels)


class Clustered(Servers):
    """Three primaries, each with a replica."""

    primary_count, replicas = 3, 1

    def __init__(self, site: ChaosSite) -> None:
        super().__init__(site)
        buses = [free_port() for _ in range(2 * self.primary_count)]
        self.nodes = [self._member(f"redis-{n}", bus) for n, bus in enumerate(buses, 1)]
        self._assign_slots()
        for number, node in enumerate(self.nodes):
            for other, bus in zip(self.nodes[:number], buses, strict=False):
                node.ask("CLUSTER", "MEET", LOOPBACK, other.proxy.port, bus)
        for primary, replica in zip(self.nodes, self.nodes[self.primary_count :], strict=False):
            self._follow(replica, primary)
        self.url = site.url("tower", [node.proxy.port for node in self.nodes], "cluster")
        self._start_queue()
        self.settle()

    def _member(self, name: str, bus: int) -> Node:
        return self._data_node(
            name,
            f'include "{DEPLOY / "cluster.conf"}"',
            f"cluster-port {bus}",
            f"cluster-announce-{'tls-' if self.site.tls else ''}port PROXY_PORT",
            f"cluster-node-timeout {_FAILURE_MILLISECONDS}",
        )

    def _assign_slots(self) -> None:
        count = self.primary_count
        bounds = [REDIS_CLUSTER_HASH_SLOTS * n // count for n in range(count + 1)]
        for n, node in enumerate(self.nodes):
            node.ask("CLUSTER", "SET-CONFIG-EPOCH", n + 1)
            if n < count:
                node.ask("CLUSTER", "ADDSLOTSRANGE", bounds[n], bounds[n + 1] - 1)

    def _follow(self, replica: Node, primary: Node) -> None:
        name = primary.ask("CLUSTER", "MYID")
        wait_for("the nodes to meet", lambda: replica.ask("CLUSTER", "REPLICATE", name))

    def _settled(self) -> bool:
        """Every node must know every replica, or it would not vote for it."""
        views = (node.ask("CLUSTER", "NODES") for node in self.nodes)
        known = all(v.count(b"slave") == self.primary_count and b"fail" not in v for v in views)
        up = all(b"cluster_state:ok" in node.ask("CLUSTER", "INFO") for node in self.nodes)
        return known and up and super()._settled()


SERVERS = {"local": Local, "single": Single, "sentinel": WithSentinels, "cluster": Clustered}
