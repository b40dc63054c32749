"""Take over a store that an earlier version left in Redis, where nothing has a tag.

Its events are trusted as they stand, once. That this is done is recorded in the database and in the
data folder. Either record is enough, and nothing in Redis can bring it about again.
"""

from contextlib import suppress
from pathlib import Path

import structlog

from service.clock import Clock
from service.domain.house.keyring import log_signer
from service.integrity.verify.house_lines import may_be_house, piece_together
from service.log.envelope import CorruptLog
from service.projections.runner import Runner
from service.recovery.rebuild import reindex
from service.settings import KEEP_ALL
from service.store.database import positions
from service.store.files.durable import locked, write_durably
from service.store.log import Log
from service.store.redis import adoption
from service.store.redis.reindex import Reindex
from service.store.shared_settings import SharedSettingsStore
from service.store.vault import KeyMissing, Vault


class Adoption:
    def __init__(
        self,
        log: Log,
        runner: Runner,
        vault: Vault,
        shared: SharedSettingsStore,
        data_dir: Path,
        clock: Clock,
    ) -> None:
        self._log, self._database, self._runner = log, log.database, runner
        self._vault, self._shared, self._clock = vault, shared, clock
        # This file says that Redis is tagged. It lies with the checkpoints, which recoveries have.
        self._marker = data_dir / "checkpoints" / "tagged"

    def is_due(self) -> bool:
        return not self._marker.exists() and adoption.is_untagged(self._log.connection)

    def adopt_once(self) -> None:
        """Tag an older store's Redis, once. Call it while the database records no MAC key."""
        connection, marker = self._log.connection, self._marker
        if not self.is_due():
            return
        with locked(marker.with_suffix(".lock")):
            if not marker.exists():
                # The owner of a store that kept every event may be backing up Redis alone.
                if (
                    adoption.kept_every_event(connection)
                    and "keep_events" not in self._shared.given
                ):
                    with self._database.connection(checked=False):
                        self._shared.change({"keep_events": KEEP_ALL}, overwrite=False)
                self.tag_events()

    def is_adopted_elsewhere(self) -> bool:
        """Whether Redis was tagged from another data folder."""
        # Redis is asked first, since an adoption in this folder leaves its marker before it ends.
        return not adoption.is_untagged(self._log.connection) and not self._marker.exists()

    def tag_events(self) -> None:
        """Tag every event in Redis, whoever wrote it. No shard serves until `index_adopted`."""
        self._check_secrets()
        shards = adoption.shards_in(self._log.connection)
        for shard in shards:
            adoption.shut_out(self._log.connection, shard)
        for shard in shards:
            adoption.tag_all(self._log.streams, shard)
        self.note_tagged()

    def index_adopted(self) -> None:
        """Derive each adopted shard's snapshots and indexes from its events. No old one is kept."""
        log = self._log
        if not adoption.awaiting_indexes(log.connection, log.shards):
            return
        with locked(self._marker.with_suffix(".lock")):
            for shard in adoption.awaiting_indexes(log.connection, log.shards):
                structlog.get_logger().info("upgrading", shard=shard, shards=log.shards)
                try:
                    reindex(log, Reindex(log.streams, shard), self._clock())
                    if log.streams.first_position(shard) > 1:  # transfers need the earlier ones
                        self._runner.catch_up([positions.NAME], [shard])
                except CorruptLog as error:  # the other shards still serve
                    structlog.get_logger().error(
                        "shard not upgraded", shard=shard, detail=str(error)
                    )

    def note_tagged(self) -> None:
        if not (marker := self._marker).exists():
            with suppress(OSError):  # with PostgreSQL, the folder may be read-only
                write_durably(marker, b"")

    def _check_secrets(self) -> None:
        """Refuse another store's secrets, since the tags are made only once."""
        keys, lines = self._vault.load().log_keys, adoption.unchecked_house(self._log.connection)
        if timeline := piece_together(line for line in lines if may_be_house(line[1])):
            house = timeline.latest
            if not any(str(log_signer(house.store, key).key) in house.log_keys for key in keys):
                raise KeyMissing(f"These are not the secrets of the store {house.store}.")
