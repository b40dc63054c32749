"""Start a new epoch on a log that may have lost events, and with them seeds that were revealed.

All that can refuse comes before the first write. The shards are then fenced, and so refuse all
commands, until the house's history holds the restore, so no process can serve the old epoch from
the new log.
"""

from collections.abc import Sequence
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from service.adapters.database.identity import read_identity, save_identity
from service.adapters.redis.bookmarks import claim_database, note_upgraded
from service.adapters.redis.layout import has_first_layout
from service.adapters.redis.reindex import Reindex
from service.app.casino import Casino
from service.app.database import take_database
from service.app.keys import lost_rotations, next_seed_key
from service.app.new_store import new_staff_key
from service.app.rebuild import rebuild_fenced
from service.app.refill import archived_lines, pages_of, store_shard
from service.app.survey import Survey
from service.app.trim import events_kept
from service.domain.events import house as events
from service.domain.events.records import seal
from service.domain.house.decide import Enact, decide
from service.domain.house.keyring import seed_key_id
from service.log.envelope import HOUSE
from service.log.origins import origin_of
from service.refusals import Conflict

ACTOR = "system:restore"


class Epoch(Struct, frozen=True):
    """The events that start an epoch, and the new staff keys by role."""

    number: int
    command: Enact
    staff_keys: dict[str, str]


def plan_epoch(casino: Casino, found: Survey, reason: str) -> Epoch:
    """Every seed key is retired, even one that only a lost part of the house's history named."""
    house, vault = found.house, casino.vault
    vault.signer(house)
    identity, saved = read_identity(casino.database), casino.log.watermarks.storage.read()
    number = max(house.epoch, saved.epoch, identity.epoch if identity else 0) + 1
    unnamed = sorted({key for copy in found.shards for key in copy.seed_keys} - {*house.seed_keys})
    held = {seed_key_id(key) for key in vault.load().seed_keys}
    staff = {role: new_staff_key(f"{role}-epoch-{number}", role) for role in events.StaffRole}
    command = Enact(
        (
            events.LogRestored(number, found.sizes, found.left_behind, reason),
            *lost_rotations(vault, house),
            *(events.SeedKeyAdded(key) for key in unnamed),
            next_seed_key(vault, house),
            *(
                events.SeedKeyRetired(key, key not in held, reason)
                for key in (*house.seed_keys, *unnamed)
                if key not in house.retired
            ),
            *(
                events.StaffKeyRevoked(key.name, reason)
                for key in house.staff.values()
                if key.name not in house.revoked
            ),
            *(issued for _, issued in staff.values()),
        )
    )
    decide(house, command)
    return Epoch(number, command, {role.value: key for role, (key, _) in staff.items()})


def check_loadable(casino: Casino, found: Survey) -> None:
    """A stream can only be added to, so each must be empty or lead up to the copy chosen for it."""
    streams = casino.log.streams
    for shard, end in enumerate(streams.last_positions(range(len(found.shards)))):
        chosen = islice(found.shards[shard].lines(shard), max(end - 1, 0), end)
        if end and list(chosen) != streams.between(shard, end, end):
            raise Conflict(
                f"Redis and the database have different events in shard {shard}, and the"
                " database's agree better with the checkpoints. To go on from the database, run"
                " `restore --from-database` on an empty Redis. To go on from this Redis, add"
                " --ignore-database."
            )


def fence(casino: Casino, shards: int) -> list[Reindex]:
    if has_first_layout(casino.log.connection):  # which the fence hides
        note_upgraded(casino.log.connection)
    fences = [Reindex(casino.log.connection, shard) for shard in range(shards)]
    casino.house.wait_until_known()
    return fences


def load(casino: Casino, found: Survey, epoch: Epoch) -> None:
    """Put the chosen log in the database, and then its recent end in Redis."""
    database, streams = casino.database, casino.log.streams
    identity = replace(take_database(casino, found.house), epoch=epoch.number)
    database.write([save_identity(identity)])  # from here no worker of the old epoch can write
    claim_database(casino.log.connection, identity.id, replace=True)
    keep = events_kept(casino)
    for shard, end in enumerate(streams.last_positions(range(len(found.shards)))):
        copy = found.shards[shard]
        lines = islice(copy.lines(shard), copy.size)
        store_shard(casino, shard, lines, epoch.number, ends_there=True)
        start = end or (max(copy.size - keep, 0) if keep else 0)
        for page in pages_of(archived_lines(casino, shard, start)):
            streams.load(shard, page[0][0] - 1, [raw for _, raw in page])


def begin_epoch(casino: Casino, found: Survey, epoch: Epoch, fences: Sequence[Reindex]) -> None:
    """Append the restore's events, and open the shards.

    Redis must hold the log that `found` describes. Shard 0 opens first, so that every process sees
    the pause.
    """
    house, log, storage = found.house, casino.log, casino.log.watermarks.storage
    origin = origin_of(HOUSE, epoch.command, ACTOR, None)
    at = max(casino.clock(), house.head.at)
    entries = seal(HOUSE, house.head, at, origin, epoch.command.events)
    with storage.locked():
        log.streams.load(0, found.sizes[0], [entry.raw for entry in entries])
        storage.start_epoch(house.store, epoch.number)
    log.watermarks.read()
    for shard, each in enumerate(fences):
        rebuild_fenced(casino, shard, each)
