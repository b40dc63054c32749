"""`restore`: start a new epoch on the longest proven copy of a log that may have lost events.

The shards are fenced, and so refuse all commands, until the house's history holds the restore, so
no process can serve the old epoch from the new log. A restore that is stopped can be run again.
"""

from collections.abc import Callable, Iterator

from service.casino import Casino
from service.domain.audit.soundness import NOTHING_FOLDED
from service.domain.events.declaration import Who
from service.domain.events.records import seal
from service.log.envelope import HOUSE
from service.log.origins import origin_of
from service.recovery import head_start
from service.recovery.database import accept_mac_key
from service.recovery.epoch import Epoch
from service.recovery.filling import fill_database
from service.recovery.plan import Order, Plan, plan_restore
from service.recovery.sources import PAGE, in_database, pages_of
from service.recovery.trim import events_kept
from service.store.database import displaced, findings
from service.store.database.connection import Database
from service.store.redis.reindex import Reindex


def restore(casino: Casino, order: Order, save_keys: Callable[[Epoch], object]) -> Plan:
    """The epoch's staff keys go to `save_keys` before the log names them."""
    log, database, plan = casino.log, casino.database, plan_restore(casino, order)
    shards = range(len(plan.log.shards))
    if order.log_key_lost:  # the secrets may be new altogether
        accept_mac_key(casino)
    fences = [Reindex(log.streams, shard) for shard in shards]
    casino.house.wait_until_known()
    if log.streams.last_positions(shards) != plan.redis_ends:  # play went on until the fences
        plan = plan_restore(casino, order)
    fill_database(casino, plan.log, plan.epoch.number, order.previous)
    keep = plan.keeps_read_models
    database.write([findings.cleared()] if keep else casino.runner.starting_over(shards))
    _load_redis(casino, plan)
    save_keys(plan.epoch)
    _begin_epoch(casino, plan)
    for shard, fence in enumerate(fences):  # shard 0 first, so that every process sees the pause
        _open_shard(casino, shard, fence)
    return plan


def lost_events(database: Database, plan: Plan) -> Iterator[bytes]:
    """The events that the restored log lacks, as far as the database or the export has them."""
    yield from (raw for _, _, raw in displaced.all_events(database))
    if plan.exported:
        yield from plan.exported.missing_from(plan.log)


def _load_redis(casino: Casino, plan: Plan) -> None:
    """An empty stream gets only the shard's last events, unless the store keeps all in Redis."""
    keep, read = events_kept(casino), in_database(casino.database)
    for copy, end in zip(plan.log.shards, plan.redis_ends, strict=True):
        start = end or (max(copy.size - min(keep, PAGE), 0) if keep else 0)
        for page in pages_of(read(copy.shard, start)):
            casino.log.streams.load(copy.shard, page[0][0] - 1, [raw for _, raw in page])


def _begin_epoch(casino: Casino, plan: Plan) -> None:
    house, command, log = plan.log.house, plan.epoch.command, casino.log
    origin = origin_of(HOUSE, command, Who.RESTORE.value, None)
    entries = seal(HOUSE, house.head, max(casino.clock(), house.head.at), origin, command.events)
    with log.watermarks.storage.locked():
        log.streams.load(0, plan.log.sizes[0], [entry.raw for entry in entries])
        log.watermarks.storage.start_epoch(house.store, plan.epoch.number)
    log.watermarks.read()


def _open_shard(casino: Casino, shard: int, fence: Reindex) -> None:
    """Make its indexes in Redis. Those of the events that the database has indexed are left out."""
    log, now = casino.log, casino.clock()
    start = head_start.folded(log.database, shard) if events_kept(casino) else NOTHING_FOLDED
    after = head_start.before_live_keys(log.database, shard, start.size, now)
    trimmed = max(log.streams.first_position(shard) - 1, start.size)
    fence.run(log.pages(shard, after), trimmed, now, start)
