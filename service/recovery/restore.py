"""`restore`: start a new epoch on the longest proven copy of a log that may have lost events.

The shards are fenced, and so refuse all commands, until the house's history holds the restore, so
no process can serve the old epoch from the new log. A restore that is stopped can be run again.
"""

from collections.abc import Callable, Iterator

from service.clock import Clock
from service.domain.audit.soundness import NOTHING_FOLDED
from service.domain.events.declaration import Who
from service.domain.events.records import seal
from service.log.envelope import HOUSE
from service.log.origins import origin_of
from service.projections.runner import Runner
from service.recovery import head_start
from service.recovery.database import Attachment
from service.recovery.epoch import Epoch
from service.recovery.filling import fill_database
from service.recovery.plan import Order, Plan, Planner
from service.recovery.sources import PAGE, in_database, pages_of
from service.store.database import displaced, findings
from service.store.database.connection import Database
from service.store.house import HouseStore
from service.store.log import Log
from service.store.redis.reindex import Reindex
from service.store.shared_settings import SharedSettingsStore


class Restorer:
    def __init__(
        self,
        log: Log,
        house: HouseStore,
        runner: Runner,
        shared: SharedSettingsStore,
        attachment: Attachment,
        planner: Planner,
        clock: Clock,
    ) -> None:
        self._log, self._database, self._house = log, log.database, house
        self._runner, self._shared = runner, shared
        self._attachment, self._planner, self._clock = attachment, planner, clock

    def restore(self, order: Order, save_keys: Callable[[Epoch], object]) -> Plan:
        """The epoch's staff keys go to `save_keys` before the log names them."""
        log, database, plan = self._log, self._database, self._planner.plan(order)
        shards = range(len(plan.log.shards))
        if order.log_key_lost:  # the secrets may be new altogether
            self._attachment.accept_mac_key()
        fences = [Reindex(log.streams, shard) for shard in shards]
        self._house.wait_until_known()
        if log.streams.last_positions(shards) != plan.redis_ends:  # play went on meanwhile
            plan = self._planner.plan(order)
        fill_database(
            log, self._runner, self._attachment, plan.log, plan.epoch.number, order.previous
        )
        keep = plan.keeps_read_models
        database.write([findings.cleared()] if keep else self._runner.starting_over(shards))
        self._load_redis(plan)
        save_keys(plan.epoch)
        self._begin_epoch(plan)
        # Shard 0 opens first, so that every process sees the pause.
        for shard, fence in enumerate(fences):
            self._open_shard(shard, fence)
        return plan

    def _load_redis(self, plan: Plan) -> None:
        """An empty stream gets only the shard's last events, unless Redis is to keep all."""
        keep, read = self._shared.current().events_kept, in_database(self._database)
        for copy, end in zip(plan.log.shards, plan.redis_ends, strict=True):
            start = end or (max(copy.size - min(keep, PAGE), 0) if keep else 0)
            for page in pages_of(read(copy.shard, start)):
                self._log.streams.load(copy.shard, page[0][0] - 1, [raw for _, raw in page])

    def _begin_epoch(self, plan: Plan) -> None:
        house, command, log = plan.log.house, plan.epoch.command, self._log
        origin = origin_of(HOUSE, command, Who.RESTORE.value, None)
        entries = seal(HOUSE, house.head, max(self._clock(), house.head.at), origin, command.events)
        with log.watermarks.storage.locked():
            log.streams.load(0, plan.log.sizes[0], [entry.raw for entry in entries])
            log.watermarks.storage.start_epoch(house.store, plan.epoch.number)
        log.watermarks.read()

    def _open_shard(self, shard: int, fence: Reindex) -> None:
        """Index the shard in Redis, but for the events that the database has indexed."""
        log, now, trims = self._log, self._clock(), self._shared.current().events_kept
        start = head_start.folded(log.database, shard) if trims else NOTHING_FOLDED
        after = head_start.before_live_keys(log.database, shard, start.size, now)
        trimmed = max(log.streams.first_position(shard) - 1, start.size)
        fence.run(log.pages(shard, after), trimmed, now, start)


def lost_events(database: Database, plan: Plan) -> Iterator[bytes]:
    """The events that the restored log lacks, as far as the database or the export has them."""
    yield from (raw for _, _, raw in displaced.all_events(database))
    if plan.exported:
        yield from plan.exported.missing_from(plan.log)
