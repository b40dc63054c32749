"""Start a new epoch on a log that may have lost events, and with them seeds that were revealed.

All that can refuse comes before the first write. The shards are then fenced until the house's
history holds the restore, so no process can serve the old epoch from the new log.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct

from service.adapters.files.durable import locked
from service.adapters.log import Line
from service.app.casino import Casino
from service.app.keys import lost_rotations, next_seed_key
from service.app.new_store import new_staff_key
from service.app.rebuild import Rebuild
from service.domain.audit.soundness import replay_shard
from service.domain.events import house as events
from service.domain.house.decide import Enact, decide
from service.domain.house.keyring import seed_key_id
from service.domain.house.state import House
from service.log.checkpoints import read_checkpoint
from service.log.envelope import HOUSE, leaf_hash, seal
from service.log.merkle import Milestones
from service.log.origins import origin_of

ACTOR = "system:restore"

Pages = Callable[[int], Iterable[list[Line]]]  # a shard's events


class Survey(Struct, frozen=True):
    """A log as found. `seed_keys` are those of its players' commitments."""

    house: House
    sizes: tuple[int, ...]
    seed_keys: set[str]
    left_behind: tuple[str, ...]


class Epoch(Struct, frozen=True):
    """The events that start an epoch, and the new staff keys by role."""

    number: int
    command: Enact
    staff_keys: dict[str, str]


def survey(pages: Pages, shards: int, notes: Iterable[str]) -> Survey:
    """Raises CorruptLog unless a server can run on the log. `notes` are known checkpoints."""
    signed = {note: read_checkpoint(note) for note in notes}
    houses, trees, seed_keys = [], [], set()
    for shard in range(shards):
        tree = Milestones(each.size for each in signed.values() if each.shard == shard)
        house, players = replay_shard(_hashing(pages(shard), tree), shard, shards)
        houses.append(house)
        trees.append(tree)
        seed_keys |= {player.seed.key for player in players if player.seed}
    behind = (note for note, c in signed.items() if trees[c.shard].roots.get(c.size) != c.root)
    return Survey(houses[0], tuple(tree.size for tree in trees), seed_keys, tuple(behind))


def plan_epoch(casino: Casino, found: Survey, reason: str) -> Epoch:
    """Every seed key is retired, even one that only a lost part of the house's history named."""
    house, vault = found.house, casino.vault
    vault.signer(house)
    number = max(house.epoch, casino.log.watermarks.folder.read().epoch) + 1
    unnamed = sorted(found.seed_keys.difference(house.seed_keys))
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


def fence(casino: Casino, shards: int) -> list[Rebuild]:
    rebuilds = [Rebuild(casino.log, shard) for shard in range(shards)]
    casino.house.wait_until_known()
    return rebuilds


def begin_epoch(casino: Casino, found: Survey, epoch: Epoch, fenced: Sequence[Rebuild]) -> None:
    """The log must be as `found`. Shard 0 opens first, so that every process sees the pause."""
    house, log, now = found.house, casino.log, casino.clock()
    origin = origin_of(HOUSE, epoch.command, ACTOR, None)
    entries = seal(HOUSE, house.head, max(now, house.head.at), origin, epoch.command.events)
    with locked(log.watermarks.folder.lock):
        log.load(0, found.sizes[0], [entry.raw for entry in entries])
        log.watermarks.folder.start_epoch(house.store, epoch.number)
    log.watermarks.read()
    for rebuild in fenced:
        rebuild.run(now)


def _hashing(pages: Iterable[list[Line]], tree: Milestones) -> Iterator[Line]:
    for page in pages:
        tree.extend([leaf_hash(raw) for _, raw in page])
        yield from page
