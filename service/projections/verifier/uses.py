"""The workers' index of uses: where each seed, reference and wallet id comes, by its digest.

Workers index shards concurrently, so two uses stored at the same time may not see each other. Each
row is therefore compared in a later job, when every earlier row is visible, and then marked
`compared`.
"""

from collections.abc import Iterable, Sequence

from sqlalchemy import BigInteger, Boolean, Index, bindparam, select, text, update

from service.domain.audit.rules.uses import MOST_MATCHES, Place, UseDigest
from service.store.database.connection import Change, Database, Upsert, Write
from service.store.database.schema import column, key, one_of, only_where, sharded_table

_NEW = text("NOT compared")

TABLE = sharded_table(
    "uses",
    key("position", BigInteger),
    key("digest", BigInteger),
    column("compared", Boolean),
    Index("uses_by_digest", "digest"),
    Index("uses_to_compare", "shard", "position", **only_where(_NEW.text)),
)
_c, _other = TABLE.c, TABLE.alias().c
_HAS_DUPLICATE = (
    select(_other.digest)
    .where(_other.digest == _c.digest)
    .where((_other.shard != _c.shard) | (_other.position != _c.position))
    .exists()
)
_UNCOMPARED = (
    select(_c.shard, _c.position, _c.digest, _HAS_DUPLICATE.label("has_duplicate"))
    .where(_NEW)
    .order_by(_c.shard, _c.position, _c.digest)
    .limit(bindparam("most"))
)
_DUPLICATES = select(_c.shard, _c.position).where(one_of(_c.digest, "digests")).limit(MOST_MATCHES)
_MARK = (
    update(TABLE)
    .where(_NEW, _c.shard == bindparam("of"), _c.position <= bindparam("at"))
    .where((_c.position < bindparam("at")) | (_c.digest <= bindparam("hashed")))
    .values(compared=True)
)

UseRow = tuple[int, int, int, bool]  # shard, position, digest, and whether another row has it too


def recorded(uses: Iterable[UseDigest]) -> Write:
    rows = [
        {"shard": shard, "position": position, "digest": digest, "compared": False}
        for digest, shard, position in uses
    ]
    return Upsert(TABLE, rows)


def uncompared(database: Database, most: int) -> Sequence[UseRow]:
    return database.read(_UNCOMPARED, most=most)


def matches(database: Database, rows: Sequence[UseRow]) -> set[Place]:
    """The places of all uses that share a digest with one of these."""
    shared = [row for row in rows if row[3]]
    others = database.read(_DUPLICATES, digests=list({row[2] for row in shared})) if shared else ()
    return {(shard, position) for shard, position, *_ in (*shared, *others)}


def compared(rows: Sequence[UseRow]) -> Write:
    """A shard's uses are stored and compared in order, so each shard is marked up to its last."""
    last = {shard: {"of": shard, "at": at, "hashed": digest} for shard, at, digest, _ in rows}
    return Change(_MARK, list(last.values()))
