"""One run: start everything, play through the faults, judge, and stop everything."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace
from redis import RedisError

from ops.errors import CouldNotRun
from service.bootstrap import open_casino
from service.refusals import Unavailable
from service.settings import Settings
from service.store.database import cursors
from tests.chaos.clients import Clients
from tests.chaos.databases import DATABASES
from tests.chaos.faults import faults_for
from tests.chaos.layouts import SERVERS
from tests.chaos.plan import Plan
from tests.chaos.product import Product
from tests.chaos.records import Fate, Violation
from tests.chaos.restore_drill import restore_drill
from tests.chaos.safeguards import SAFEGUARDS, Safeguard, copy_code
from tests.chaos.scene import Scene
from tests.chaos.site import ChaosSite
from tests.chaos.verdict import FinalCheck
from tests.chaos.waiting import Stuck, wait_for
from tests.faulty_wallet.server import FaultyWallet
from workers.jobs import sync_settings
from workers.queue import connect_queue
from workers.worker import job_queue

_EXAMPLES = 3
# These read a shard, or the whole log, so they cost more as it grows. They come only in the rounds
# whose number is a power of this base.
_SELDOM = {
    **dict.fromkeys(("wipe-indexes", "forge-snapshots", "rebuild-in-play", "wipe-read-models"), 2),
    **dict.fromkeys(("damage-database", "old-database", "empty-redis"), 4),
}


class RunReport(Struct, frozen=True, kw_only=True):
    """`tally` counts commands by fate, reads, and the tries that had to be made again."""

    plan: Plan
    seconds: float
    faults: dict[str, int]
    tally: dict[str, int]
    stored_commands: int
    events: int
    trimmed: int
    hands: int
    slowest_503: float
    slowest_recovery: float
    violations: dict[str, int]
    examples: list[Violation]


class Onlooker:
    """Is told how a run goes. Setting `enough` ends play after the present fault."""

    def __init__(self, tell: Callable[[str], object] = lambda _: None) -> None:
        self.tell, self.enough = tell, threading.Event()


def run(plan: Plan, folder: Path, onlooker: Onlooker | None = None) -> RunReport:
    """Everything is kept in `folder`, which must be empty."""
    with ExitStack() as cleanup:
        return _Run(plan, folder, cleanup, onlooker or Onlooker()).report()


def schedule(plan: Plan) -> list[str]:
    """Each round has every kind of fault once, in a shuffled order, but for the seldom ones."""
    possible = list(faults_for(plan.layout))
    if unknown := set(plan.only) - set(possible):
        raise CouldNotRun(f"{min(unknown)} is no fault of this layout: {', '.join(possible)}.")
    kinds, chance = plan.only or possible, random.Random(f"{plan.seed} schedule")
    chosen = (
        [kind for kind in kinds if plan.only or _comes_in(number, kind)]
        for number in range(1, plan.faults + 1)
    )
    rounds = (chance.sample(each, len(each)) for each in chosen)
    return [name for names in rounds for name in names][: plan.faults]


def _comes_in(round_number: int, kind: str) -> bool:
    base = _SELDOM.get(kind)
    return not base or round_number in (base**power for power in range(round_number.bit_length()))


class _Run:
    def __init__(self, plan: Plan, folder: Path, cleanup: ExitStack, onlooker: Onlooker) -> None:
        self._plan, self._schedule = plan, schedule(plan)
        self._tell, self._enough = onlooker.tell, onlooker.enough
        self._started = time.monotonic()
        without = SAFEGUARDS[plan.without] if plan.without else Safeguard(())
        site = ChaosSite(folder, cleanup, plan.tls, without.settings)
        self._servers = servers = SERVERS[plan.layout](site)
        urls = {"redis_url": servers.url, "queue_url": servers.queue_url}
        wallet, sound = (cleanup.enter_context(FaultyWallet(start=10**9)) for _ in range(2))
        joined = {"wallet_url": wallet.url, "wallet_secret": wallet.secret}
        joined |= {"wallet_url_uk": sound.url, "wallet_secret_uk": sound.secret}
        database = DATABASES[plan.database](site)
        stores = {"database_url": database.url or "", "keep_events": plan.keep_events}
        options = {**urls, **joined, **stores, "replicas": servers.replicas, **without.options}
        code = None if plan.forked else copy_code(folder / "code", without)
        self._product = product = Product(site, code, options)
        product.create(plan.shards)
        operator_key = product.folder.credentials()["operator"]
        self._clients = Clients(plan, list(product.ports.values()), operator_key)
        cleanup.callback(self._clients.stop)
        casino = open_casino(
            Settings(data_dir=product.folder.path, redis_url=servers.url, database_url=database.url)
        )
        self._log = cleanup.enter_context(closing(casino)).log
        queue = connect_queue(replace(casino.settings, queue_url=servers.queue_url))
        self._jobs = job_queue(cleanup.enter_context(queue))
        chance = random.Random(f"{plan.seed} faults")
        self._scene = Scene(
            plan,
            servers,
            database,
            casino,
            product,
            wallet,
            sound,
            self._clients,
            chance,
            self._recover,
        )
        self._done: Counter[str] = Counter()
        self._everything: set[tuple[str, int]] = set()
        self._worker_keys: set[bytes] = set()
        self._slowest_recovery = 0.0

    def report(self) -> RunReport:
        clients = self._clients
        verdict = FinalCheck(self._product, clients, self._log, self._plan.shards)
        clients.start()
        stuck = self._play()
        clients.stop()
        self._tell(f"{self._progress()}  checking the records against the log")
        found = verdict.on_a_broken_product() if stuck else verdict.in_full(self._scene.wallets)
        violations = [*stuck, *clients.violations, *found]
        self._tell(f"{self._progress()}  {len(violations)} violations")
        if self._plan.restore and not violations:
            violations = self._restore()
        kinds = Counter(violation.kind for violation in violations)
        return RunReport(
            plan=self._plan,
            seconds=round(time.monotonic() - self._started, 1),
            faults=dict(sorted(self._done.items())),
            tally=dict(sorted((clients.tally + self._proxy_tally()).items())),
            stored_commands=verdict.model.stored_commands,
            events=verdict.events,
            trimmed=verdict.trimmed,
            hands=verdict.model.totals["hands"],
            slowest_503=round(clients.slowest_503, 1),
            slowest_recovery=round(self._slowest_recovery, 1),
            violations=dict(kinds),
            examples=[v for k in kinds for v in [v for v in violations if v.kind == k][:_EXAMPLES]],
        )

    def _play(self) -> list[Violation]:
        """The faults are spread evenly over the commands.

        If the commands are ahead, the clients go easy, so that what a fault kills restarts sooner.
        """
        plan, scene = self._plan, self._scene
        self._everything = self._clients.reached | {
            ("port", p) for p in self._product.ports.values()
        }
        try:
            self._recover()
            for number, name in enumerate(self._schedule, 1):
                self._play_until(plan.commands * number // (plan.faults + 1))
                if self._enough.is_set():
                    break
                self._clients.easy = self._answered() * plan.faults > plan.commands * (number + 3)
                self._tell(f"{self._progress()}  {self._pace(number)}  fault {number}: {name}")
                self._done[name] += 1
                faults_for(plan.layout)[name](scene)
                self._recover()
            self._play_until(plan.commands)
        except (Stuck, CouldNotRun, RedisError, Unavailable) as error:
            return [Violation("stuck", str(error))]
        return []

    def _restore(self) -> list[Violation]:
        self._tell(f"{self._progress()}  last fault: restore")
        self._done["restore"] += 1
        try:
            return list(restore_drill(self._scene))
        except (Stuck, CouldNotRun, RedisError, Unavailable) as error:
            return [Violation("stuck", str(error))]

    def _play_until(self, commands: int) -> None:
        self._clients.easy = False
        while self._answered() < commands and not self._enough.wait(0.05):
            self._await_answer()

    def _await_answer(self) -> None:
        before = self._answered()
        wait_for("an answer", lambda: self._answered() > before)

    def _recover(self) -> None:
        """Once Redis is whole again, every API server, shard and worker must get going unaided."""
        self._servers.settle()
        started, since = time.monotonic(), datetime.now(UTC)
        self._clients.reached.clear()
        wait_for("every server and shard to answer", self._all_answer, self._plan.patience * 3)
        self._slowest_recovery = max(self._slowest_recovery, time.monotonic() - started)
        wait_for("every worker to ask for a job", lambda: self._workers_alive(since))
        wait_for("the harness to reach both stores", self._reach_stores)

    def _reach_stores(self) -> object:
        """The harness's own connections lay idle, so their first use after a fault may fail."""
        log = self._log
        return log.streams.marks(range(self._plan.shards)), cursors.read_cursors(log.database)

    def _all_answer(self) -> bool:
        self._product.check_alive()
        return self._clients.reached >= self._everything

    def _workers_alive(self, since: datetime) -> bool:
        self._product.check_alive()
        queue = self._servers.queue
        self._worker_keys.update(queue.ask("SMEMBERS", "rq:workers"))  # a wipe empties that set
        beats = (queue.ask("HGET", key, "last_heartbeat") for key in self._worker_keys)
        fresh = [beat for beat in beats if beat and datetime.fromisoformat(beat.decode()) > since]
        if len(fresh) >= len(self._product.workers):
            return True
        if not self._jobs.count:  # an idle worker would ask again only after two seconds
            self._jobs.enqueue(sync_settings, result_ttl=0)
        return False

    def _answered(self) -> int:
        """Each command once, however often it was answered."""
        return self._clients.tally[Fate.ANSWERED] - self._clients.tally["replayed"]

    def _progress(self) -> str:
        return f"{time.monotonic() - self._started:6.0f} s  {self._answered():9,} commands"

    def _pace(self, number: int) -> str:
        """When play will end if it goes on like this, and how much has gone wrong so far."""
        minutes = (time.monotonic() - self._started) / 60 * (self._plan.faults + 1) / number
        return f"on pace for {minutes:3.0f} min  {len(self._clients.violations)} violations"

    def _proxy_tally(self) -> Counter[str]:
        proxies = self._servers.proxies
        return Counter(
            dropped=sum(proxy.dropped for proxy in proxies),
            delayed=sum(proxy.delayed for proxy in proxies),
        )
