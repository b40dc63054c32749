"""Take over a store that an earlier version left in Redis, where nothing has a tag.

Its events are trusted as they stand, once. That this is done is recorded in the database and in the
data folder. Either record is enough, and nothing in Redis can bring it about again.
"""

from contextlib import suppress
from pathlib import Path

import structlog

from service.casino import Casino
from service.domain.house.keyring import log_signer
from service.integrity.verify.house_lines import may_be_house, piece_together
from service.log.envelope import CorruptLog
from service.settings import KEEP_ALL
from service.store.database import positions
from service.store.files.durable import locked, write_durably
from service.store.redis import adoption
from service.store.redis.reindex import Reindex
from service.store.vault import KeyMissing


def adopt_once(casino: Casino) -> None:
    """Tag an older store's Redis, once. Call it if the database does not yet record a MAC key."""
    connection, marker = casino.log.connection, _marker(casino)
    if marker.exists() or not adoption.is_untagged(connection):
        return
    with locked(marker.with_suffix(".lock")):
        if not marker.exists():
            # The owner of a store that kept every event may be backing up Redis alone.
            if adoption.kept_every_event(connection) and "keep_events" not in casino.shared.given:
                with casino.database.connection(checked=False):
                    casino.shared.change({"keep_events": KEEP_ALL}, overwrite=False)
            trust_redis(casino)


def is_adopted_elsewhere(casino: Casino) -> bool:
    """Redis is asked first: an adoption in this folder leaves its record before it ends."""
    return not adoption.is_untagged(casino.log.connection) and not _marker(casino).exists()


def trust_redis(casino: Casino) -> None:
    """Tag every event in Redis, whoever wrote it. No shard serves until `index_adopted` has run."""
    _check_secrets(casino)
    shards = adoption.shards_in(casino.log.connection)
    for shard in shards:
        adoption.shut_out(casino.log.connection, shard)
    for shard in shards:
        adoption.tag_all(casino.log.streams, shard)
    note_tagged(casino)


def index_adopted(casino: Casino) -> None:
    """Derive each adopted shard's snapshots and indexes from its events. No old one is kept."""
    log = casino.log
    if not adoption.awaiting_indexes(log.connection, log.shards):
        return
    with locked(_marker(casino).with_suffix(".lock")):
        for shard in adoption.awaiting_indexes(log.connection, log.shards):
            structlog.get_logger().info("upgrading", shard=shard, shards=log.shards)
            fence = Reindex(log.streams, shard)
            trimmed = max(log.streams.first_position(shard) - 1, 0)
            try:
                fence.run(log.pages(shard), trimmed, casino.clock())
                if trimmed:  # a transfer needs the database's index of the earlier ones
                    casino.runner.catch_up([positions.NAME], [shard])
            except CorruptLog as error:  # the other shards still serve
                structlog.get_logger().error("shard not upgraded", shard=shard, detail=str(error))


def note_tagged(casino: Casino) -> None:
    if not (marker := _marker(casino)).exists():
        with suppress(OSError):  # with PostgreSQL, the folder may be read-only
            write_durably(marker, b"")


def _check_secrets(casino: Casino) -> None:
    """Tags made with another store's secrets would be worthless, and are made only once."""
    keys, lines = casino.vault.load().log_keys, adoption.unchecked_house(casino.log.connection)
    if timeline := piece_together(line for line in lines if may_be_house(line[1])):
        house = timeline.latest
        if not any(str(log_signer(house.store, key).key) in house.log_keys for key in keys):
            raise KeyMissing(f"These are not the secrets of the store {house.store}.")


def _marker(casino: Casino) -> Path:
    """The file that says Redis is tagged.

    It lies with the checkpoints, which every recovery has.
    """
    return casino.settings.data_dir / "checkpoints" / "tagged"
