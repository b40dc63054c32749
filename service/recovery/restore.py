"""`restore`: start a new epoch on the longest proven copy of a log that may have lost events.

That copy may be an export, the database or Redis. It goes into the database, and Redis is made
again from there. The shards are fenced, and so refuse all commands, until the house's history holds
the restore, so no process can serve the old epoch from the new log. A restore that is stopped can
be run again.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from service.clock import Clock
from service.domain.audit.soundness import NOTHING_FOLDED
from service.domain.events.declaration import Who
from service.domain.events.records import seal
from service.log.checkpoints import CheckpointSet
from service.log.envelope import HOUSE, CorruptLog
from service.log.origins import origin_of
from service.projections.runner import Runner
from service.recovery import head_start
from service.recovery.attachment import Attachment
from service.recovery.plan import Order, Plan, Planner
from service.recovery.rebuild import reindex
from service.recovery.refill import Refiller
from service.recovery.sources import in_database, pages_of
from service.store.database import archive, findings
from service.store.database.connection import Database
from service.store.house import HouseStore
from service.store.log import Log
from service.store.redis.reindex import Reindex
from service.store.shared_settings import SharedSettingsStore


@dataclass(frozen=True)
class Restorer:
    log: Log
    house: HouseStore
    runner: Runner
    shared: SharedSettingsStore
    attachment: Attachment
    refiller: Refiller
    planner: Planner
    clock: Clock

    def restore(
        self, order: Order, previous: Database | None, save_keys: Callable[[dict[str, str]], object]
    ) -> Plan:
        """Carry out the `order`, and start a new epoch. The store may move from `previous`.

        The epoch's staff keys go to `save_keys` before the log names them.
        """
        log, runner, plan = self.log, self.runner, self.planner.plan(order, previous)
        shards = range(len(plan.redis_ends))
        if order.log_key_lost:  # the secrets may be new altogether
            self.attachment.accept_mac_key()
        fences = [Reindex(log.streams, shard) for shard in shards]
        self.house.wait_until_known()
        if log.streams.last_positions(shards) != plan.redis_ends:  # play went on meanwhile
            plan = self.planner.plan(order, previous)
        self.refiller.fill(plan.log, plan.epoch.number, previous)
        keep = plan.keeps_read_models
        log.database.write([findings.cleared()] if keep else runner.starting_over(shards))
        self._load_redis(plan)
        save_keys(plan.epoch.credentials)
        self._begin_epoch(plan)
        self._open(fences[0])  # first, so that every process and projection sees the new house
        with suppress(CorruptLog):  # the verifier or the scrub reports it
            runner.catch_up(head_start.PROJECTIONS)
        for fence in fences[1:]:
            self._open(fence)
        return plan

    def _load_redis(self, plan: Plan) -> None:
        """Load the events that Redis lacks. An empty stream gets only the last few, if it trims."""
        keep, read = self.shared.current().events_kept, in_database(self.log.database)
        for copy, end in zip(plan.log.shards, plan.redis_ends, strict=True):
            start = end or (max(copy.size - min(keep, archive.BLOCK), 0) if keep else 0)
            for page in pages_of(read(copy.shard, start)):
                self.log.streams.load(copy.shard, page[0][0] - 1, [raw for _, raw in page])

    def _begin_epoch(self, plan: Plan) -> None:
        house, command, log = plan.log.house, plan.epoch.command, self.log
        origin = origin_of(HOUSE, command, Who.RESTORE.value, None)
        entries = seal(HOUSE, house.head, max(self.clock(), house.head.at), origin, command.events)
        with log.watermarks.storage.locked():
            log.streams.load(0, plan.log.sizes[0], [entry.raw for entry in entries])
            log.watermarks.storage.save(CheckpointSet(house.store, plan.epoch.number))
        log.watermarks.read()

    def _open(self, fence: Reindex) -> None:
        """Index a shard in Redis. The players that the database has folded are not folded again."""
        trims = self.shared.current().events_kept
        start = head_start.folded(self.log.database, fence.shard) if trims else NOTHING_FOLDED
        reindex(self.log, fence, self.clock(), start)
