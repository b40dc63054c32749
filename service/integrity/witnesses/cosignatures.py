"""The witnesses' cosignatures, and how each witness is doing. `rebuild` leaves both alone."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

import msgspec
from msgspec import Struct
from sqlalchemy import BigInteger, Integer, LargeBinary, Table, Text, delete, select, tuple_

from service.log.checkpoints import CheckpointSet, read_checkpoint
from service.log.cosignatures import signed_as_origin, split_cosigned
from service.log.notes import VerifierKey
from service.store.database.connection import Change, Database, Upsert
from service.store.database.schema import Name, column, key, metadata, sharded_table

COSIGNATURES = sharded_table(
    "cosignatures",
    key("epoch", Integer),
    key("size", BigInteger),
    key("witness", Name),  # its key's name and id
    column("checkpoint", Text),
    column("line", Text),
    sqlite_with_rowid=True,  # its rows are long
)
WITNESSES = Table("witnesses", metadata, key("key", Name), column("status", LargeBinary))
_c = COSIGNATURES.c
_PAGE = 1000


class CosignedCheckpoint(Struct, frozen=True):
    """A checkpoint whose `note` is as witnesses were sent it, followed by their cosignatures."""

    shard: int
    epoch: int
    size: int
    note: str


class WitnessStatus(Struct, frozen=True):
    """How a witness is doing. It has cosigned `sizes` in `epoch`. Times are Unix times.

    `failure` says why it cosigned less than it was last sent.
    """

    name: str
    epoch: int = 0
    sizes: dict[int, int] = {}
    asked_at: float = 0
    cosigned_at: float = 0
    failure: str | None = None

    @property
    def up(self) -> bool:
        return self.cosigned_at > 0 and self.failure is None

    def lag(self, signed: CheckpointSet) -> int:
        """How many signed events the witness has yet to cosign."""
        sizes = self.sizes if self.epoch == signed.epoch else {}
        return sum(max(each.size - sizes.get(each.shard, 0), 0) for each in signed.items)


def keep(database: Database, note: str) -> None:
    """Add a note's cosignatures. Of two by one witness the first stays: it has the earlier time."""
    checkpoint, (signed, lines) = read_checkpoint(note), split_cosigned(note)
    place = {"shard": checkpoint.shard, "epoch": checkpoint.epoch, "size": checkpoint.size}
    with database.transaction():
        held = {row.witness for row in database.read(select(_c.witness).filter_by(**place))}
        rows = [
            place | {"witness": witness, "checkpoint": signed, "line": line}
            for witness, line in lines.items()
            if witness not in held
        ]
        database.write([Upsert(COSIGNATURES, rows)])


def cosigned_from(
    database: Database, keys: Sequence[VerifierKey], shard: int, start: tuple[int, int], limit: int
) -> list[CosignedCheckpoint]:
    """A shard's cosigned checkpoints from an epoch and a size on. `keys` are the store's."""
    place = tuple_(_c.epoch, _c.size)
    onwards = (_c.shard == shard, place >= start)
    places = select(_c.epoch, _c.size).where(*onwards).distinct().order_by(_c.epoch, _c.size)
    if not (found := database.read(places.limit(limit))):
        return []
    query = select(COSIGNATURES).where(*onwards, place <= tuple(found[-1]))
    rows = database.read(query.order_by(_c.epoch, _c.size, _c.witness))
    notes = []
    for (epoch, size), group in groupby(rows, lambda row: (row.epoch, row.size)):
        first, *others = group
        lines = "".join(row.line for row in (first, *others))
        note = signed_as_origin(first.checkpoint, keys) + lines
        notes.append(CosignedCheckpoint(shard, epoch, size, note))
    return notes


def notes_from(
    database: Database, keys: Sequence[VerifierKey], shard: int, epoch: int, size: int
) -> Iterator[str]:
    while page := cosigned_from(database, keys, shard, (epoch, size), _PAGE):
        yield from (each.note for each in page)
        epoch, size = page[-1].epoch, page[-1].size + 1


def statuses(database: Database) -> dict[str, WitnessStatus]:
    """How each witness is doing, by its key."""
    rows = database.read(select(WITNESSES))
    return {name: msgspec.json.decode(status, type=WitnessStatus) for name, status in rows}


def save_status(database: Database, witness: str, status: WitnessStatus) -> None:
    database.write([Upsert(WITNESSES, [{"key": witness, "status": msgspec.json.encode(status)}])])


def forget_statuses(database: Database, witnesses: Collection[str]) -> None:
    if witnesses:
        database.write([Change(delete(WITNESSES).where(WITNESSES.c.key.in_(witnesses)))])
