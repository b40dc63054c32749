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

TABLE = sharded_table(
    "uses",
    key("position", BigInteger),
    key("digest", BigInteger),
    column("compared", Boolean),
    Index("uses_by_digest", "digest"),
    Index("uses_to_compare", "shard", "position", **only_where("NOT compared")),
)
_c = TABLE.c
_UNCOMPARED = """
    SELECT shard, position, digest, EXISTS (
        SELECT 1 FROM uses AS other WHERE other.digest = uses.digest
        AND (other.shard, other.position) <> (uses.shard, uses.position)
    )
    FROM uses {index} WHERE NOT compared ORDER BY shard, position LIMIT :most
"""
_DUPLICATES = select(_c.shard, _c.position).where(one_of(_c.digest, "digests")).limit(MOST_MATCHES)
_MARK = (
    update(TABLE)
    .where(_c.shard == bindparam("of"), _c.position.between(bindparam("first"), bindparam("last")))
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
    """Up to `most` uses that are not yet compared, ending between two events if possible."""
    index = "INDEXED BY uses_to_compare" if database.file else ""  # or SQLite reads every row
    rows = database.read(text(_UNCOMPARED.format(index=index)), most=most)
    whole = [row for row in rows if len(rows) < most or row[:2] != rows[-1][:2]]
    return whole or rows


def matches(database: Database, rows: Sequence[UseRow]) -> set[Place]:
    """The places of all uses that share a digest with one of these."""
    shared = [row for row in rows if row[3]]
    others = database.read(_DUPLICATES, digests=list({row[2] for row in shared})) if shared else ()
    return {(shard, position) for shard, position, *_ in (*shared, *others)}


def compared(rows: Sequence[UseRow]) -> Write:
    """The write that marks these uses as compared. They are one range in each shard."""
    ranges: dict[int, dict[str, int]] = {}
    for shard, position, _, _ in rows:
        ranges.setdefault(shard, {"of": shard, "first": position})["last"] = position
    return Change(_MARK, list(ranges.values()))
