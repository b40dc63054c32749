"""`restore`: start a new epoch on the longest proven copy of a log that may have lost events.

All that can refuse comes before the first write. The shards are then fenced, and so refuse all
commands, until the house's history holds the restore, so no process can serve the old epoch from
the new log. A restore that is stopped can be run again.
"""

from collections.abc import Callable
from itertools import chain
from pathlib import Path

from service.adapters.database import displaced
from service.adapters.database.connection import Database
from service.adapters.redis.reindex import Reindex
from service.app.casino import Casino
from service.app.trim import events_kept
from service.domain.audit.soundness import replay_shard
from service.domain.events.declaration import Who
from service.domain.events.records import decode, seal
from service.log.envelope import HOUSE
from service.log.origins import origin_of
from service.recovery.choice import (
    LogCopy,
    choose,
    differs_from_redis,
    known_checkpoints,
    longest_proven,
)
from service.recovery.epoch import plan_epoch
from service.recovery.filling import fill_database
from service.recovery.losses import complete_until, exclude_again
from service.recovery.sources import in_database, in_export, pages_of
from service.refusals import Conflict


class Restore:
    """The constructor chooses the copy, or refuses. `run` makes it the store's log.

    `previous` is a database that the store moves from.
    """

    def __init__(
        self,
        casino: Casino,
        reason: str,
        export: Path | None,
        ignore_database: bool,
        previous: Database | None,
        log_key_lost: bool,
    ) -> None:
        self._casino, self._reason, self._previous = casino, reason, previous
        self._exports = [in_export(export)] if export else []
        self._databases = [in_database(each) for each in (previous, casino.database) if each]
        self._ignore_database, self._log_key_lost = ignore_database, log_key_lost
        self._plan()

    def run(self, save_keys: Callable[[dict[str, str]], object]) -> int:
        """Gives how many lost exclusions were recorded again.

        The new staff keys are given to `save_keys` before the log names them.
        """
        casino, log = self._casino, self._casino.log
        fences = [Reindex(log.streams, copy.shard) for copy in self.chosen.shards]
        casino.house.wait_until_known()
        if self._redis_ends() != self._ends:  # play went on until the fences
            self._plan()
        fill_database(casino, self.chosen, self.epoch.number, self._previous)
        self._load_redis()
        save_keys(self.epoch.staff_keys)
        self._begin_epoch()
        casino.database.write(casino.runner.starting_over(range(len(fences))))
        for shard, fence in enumerate(fences):  # shard 0 first, so that all see the pause
            trimmed = max(log.streams.first_position(shard) - 1, 0)
            fence.run(log.pages(shard), trimmed, casino.clock())
        lost = (raw for _, _, raw in displaced.all_events(casino.database))
        left = self._exported.missing_from(self.chosen) if self._exported else ()
        return exclude_again(casino.players, chain(lost, left), casino.clock())

    def _plan(self) -> None:
        casino, log = self._casino, self._casino.log
        signed = known_checkpoints(log, casino.vault, casino.settings.data_dir)
        self._exported = longest_proven(self._exports, signed) if self._exports else None
        if self._ignore_database:
            self.chosen = choose(log, signed, self._exports, *self._databases)
        else:
            self.chosen = choose(log, signed, [*self._exports, *self._databases])
        if self._exported:
            self.chosen = _across_epochs(self._exported, self.chosen)
        self._ends, seed_keys = self._redis_ends(), set[str]()
        for copy, end in zip(self.chosen.shards, self._ends, strict=True):
            if differs_from_redis(log, copy) or end > copy.size:  # a stream can only be added to
                raise Conflict(
                    f"Redis has other events in shard {copy.shard} than the best copy of the log."
                    " To go on from that copy, run `restore --from-database` or `restore DIR` on an"
                    " empty Redis. To go on from this Redis, run `restore --adopt"
                    " --ignore-database`."
                )
            _, players = replay_shard(copy.lines(), copy.shard, len(self._ends))
            seed_keys |= {player.seed.key for player in players if player.seed}
        since = complete_until(self.chosen, self._exported)
        self.epoch = plan_epoch(
            casino, self.chosen, signed.epoch, seed_keys, since, self._reason, self._log_key_lost
        )

    def _redis_ends(self) -> list[int]:
        return self._casino.log.streams.last_positions(range(len(self.chosen.shards)))

    def _load_redis(self) -> None:
        keep, read = events_kept(self._casino), in_database(self._casino.database)
        for copy, end in zip(self.chosen.shards, self._ends, strict=True):
            start = end or (max(copy.size - keep, 0) if keep else 0)
            for page in pages_of(read(copy.shard, start)):
                self._casino.log.streams.load(copy.shard, page[0][0] - 1, [raw for _, raw in page])

    def _begin_epoch(self) -> None:
        house, command, log = self.chosen.house, self.epoch.command, self._casino.log
        origin = origin_of(HOUSE, command, Who.RESTORE.value, None)
        at = max(self._casino.clock(), house.head.at)
        entries = seal(HOUSE, house.head, at, origin, command.events)
        with log.watermarks.storage.locked():
            log.streams.load(0, self.chosen.sizes[0], [entry.raw for entry in entries])
            log.watermarks.storage.start_epoch(house.store, self.epoch.number)
        log.watermarks.read()


def _across_epochs(exported: LogCopy, latest: LogCopy) -> LogCopy:
    """Choose between an export and a later epoch, which may have begun on an older export.

    The export wins if only the server's own jobs have written what it lacks.
    """
    if exported.house.epoch == latest.house.epoch or not any(exported.missing_from(latest)):
        return latest
    if all(decode(raw).actor.startswith("system:") for raw in latest.missing_from(exported)):
        return exported
    raise Conflict(
        f"The export has events that were left behind when epoch {latest.house.epoch} began, and"
        " that epoch has been used since. To go on from the export, and put the later events"
        " aside, add --ignore-database. To go on from the later epoch, run `restore"
        " --from-database`."
    )
