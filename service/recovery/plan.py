"""Decide what a restore will do. All that can refuse is here, before the first write."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from service.domain.audit.soundness import NOTHING_FOLDED, replay_shard
from service.domain.events.records import decode
from service.log.envelope import CorruptLog, command_of
from service.projections.tree import Tree
from service.recovery import head_start
from service.recovery.choice import (
    Evidence,
    LogCopy,
    ShardCopy,
    choose,
    differs_from_redis,
    known_checkpoints,
)
from service.recovery.epoch import Epoch, plan_epoch
from service.recovery.losses import complete_until
from service.recovery.sources import in_database
from service.refusals import Conflict
from service.store.database.connection import Database
from service.store.database.identity import read_identity
from service.store.log import Log
from service.store.refusals import IndexIncomplete
from service.store.vault import Vault


class Order(Struct, frozen=True):
    """The options of `restore`. `verified` says that `verify` has found the export restorable.

    With `empty_redis` the caller says whether Redis is empty, and is refused if that is wrong.
    """

    reason: str
    export: Path | None = None
    verified: bool = False
    empty_redis: bool | None = None
    from_copy: bool = False
    ignore_database: bool = False
    despite_faults: bool = False
    log_key_lost: bool = False


class Plan(Struct, frozen=True):
    """The chosen `log` and its next epoch. Redis's streams ended at `redis_ends` just then."""

    log: LogCopy
    exported: LogCopy | None
    epoch: Epoch
    redis_ends: list[int]
    keeps_read_models: bool


class Planner:
    def __init__(self, log: Log, tree: Tree, vault: Vault, data_dir: Path) -> None:
        self._log, self._database, self._tree = log, log.database, tree
        self._vault, self._data_dir = vault, data_dir

    def plan(self, order: Order, previous: Database | None) -> Plan:
        signed = known_checkpoints(self._log, self._vault, self._data_dir)
        with suppress(CorruptLog, IndexIncomplete):  # the damage may be only in the read models
            if not order.export and (starts := head_start.starts(self._log, self._tree, signed)):
                return self._plan_by(order, previous, Evidence(signed, starts))
        return self._plan_by(order, previous, Evidence(signed))

    def _plan_by(self, order: Order, previous: Database | None, evidence: Evidence) -> Plan:
        databases = [previous, self._database]
        best, exported = choose(self._log, evidence, order.export, databases, order.ignore_database)
        log = exported if exported and _undoes_a_mistake(exported, best) else best
        if log.contradicts and evidence.starts:
            raise CorruptLog("The stored tree does not lead to the checkpoints.")
        ends, seed_keys = self._log.streams.last_positions(range(len(log.shards))), set[str]()
        for copy, end in zip(log.shards, ends, strict=True):
            if differs_from_redis(self._log, copy) or end > copy.size:  # a stream is only added to
                raise Conflict(
                    f"Redis has other events in shard {copy.shard} than the best copy of the log."
                    " To go on from that copy, run `restore --from-database` or `restore DIR` on an"
                    " empty Redis. To go on from this Redis, run"
                    " `restore --adopt --ignore-database`."
                )
        # A verified export is sound, and its house names every seed key.
        for copy in [] if order.verified and log == exported else log.shards:
            try:
                seed_keys |= self._seed_keys(copy, len(ends), quick=bool(evidence.starts))
            except CorruptLog as damage:
                sound = {**evidence.ends, copy.shard: _sound_part(copy, damage, order)}
                return self._plan_by(order, previous, Evidence(evidence.signed, ends=sound))
        since, identity = complete_until(log, exported), read_identity(self._database)
        last = max(evidence.signed.epoch, identity.epoch if identity else 0)
        epoch = plan_epoch(
            self._vault, log, last, seed_keys, since, order.reason, order.log_key_lost
        )
        return Plan(log, exported, epoch, ends, keeps_read_models=bool(evidence.starts))

    def _seed_keys(self, copy: ShardCopy, shards: int, quick: bool) -> set[str]:
        """The keys of the players' commitments. A copy that cannot be run on raises CorruptLog."""
        start = head_start.folded(self._database, copy.shard) if quick else NOTHING_FOLDED
        archived = next(in_database(self._database)(copy.shard, max(start.size - 1, 0)), (0, b""))
        if copy.at(start.size) != archived[1]:  # the database has other events than this copy
            start = NOTHING_FOLDED
        folded = replay_shard(copy.lines(start.size), copy.shard, shards, start)
        return {player.seed.key for player, _ in folded.players if player.seed}


def _undoes_a_mistake(exported: LogCopy, best: LogCopy) -> bool:
    """Whether the export should replace a later epoch, which began on too old an export.

    It does if all that it lacks was written by the server's own jobs. Otherwise ops must choose.
    """
    if exported.house.epoch >= best.house.epoch or not any(exported.missing_from(best)):
        return False
    if all(decode(raw).actor.startswith("system:") for raw in best.missing_from(exported)):
        return True
    raise Conflict(
        f"The export has events that were left behind when epoch {best.house.epoch} began, and"
        " that epoch has been used since. To go on from the export, and put the later events"
        " aside, add --ignore-database. To go on from the later epoch, run"
        " `restore --from-database`."
    )


def _sound_part(copy: ShardCopy, damage: CorruptLog, order: Order) -> int:
    """How many events precede the damaged command. This raises without `--despite-faults`."""
    if order.export or not isinstance(position := damage.context.get("position"), int):
        raise damage
    if not order.despite_faults:
        raise CorruptLog(
            f"{damage} To go on from the events before it, and put the shard's later ones aside,"
            " run `restore --from-database --despite-faults` on an empty Redis."
        )
    command = command_of(copy.at(position) or b"")
    while position > 1 and command_of(copy.at(position - 1) or b"") == command:
        position -= 1
    return position - 1
