"""The faults that the verifier and the scrub have found in the live log. Each is kept once."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256

import msgspec
from sqlalchemy import BigInteger, Index, LargeBinary, Text, bindparam, delete, func, select

from service.domain.audit.faults import Fault, FaultKind
from service.store.database.connection import Change, Database, Upsert, Write
from service.store.database.schema import Name, Whole, column, key, sharded_table

FindingPlace = tuple[int, int]  # a shard, and how many of its findings come before

TABLE = sharded_table(
    "findings",
    key("position", BigInteger),
    key("digest", Name),
    column("kind", Text),
    column("player", Name, null=True),
    column("hand", Whole, null=True),
    column("fault", LargeBinary),
    Index("findings_by_hand", "shard", "player", "hand"),
)
_PAGE = 1000
_c = TABLE.c
_FAULTS = select(_c.fault).where(_c.shard == bindparam("shard"))
_IN_ORDER = _FAULTS.order_by(_c.position, _c.fault).offset(bindparam("skipped")).limit(_PAGE)
_OF_KIND = _FAULTS.where(_c.kind == bindparam("kind")).limit(1)
_COUNTS = select(_c.shard, func.count()).group_by(_c.shard).order_by(_c.shard)
_decode = msgspec.json.Decoder(Fault).decode


def recorded(shard: int, faults: Iterable[Fault]) -> Write:
    rows = [
        {
            "shard": shard,
            "position": fault.position or 0,
            "digest": sha256(stored := msgspec.json.encode(fault)).hexdigest()[:32],
            "kind": fault.kind.value,
            "player": fault.player,
            "hand": fault.hand,
            "fault": stored,
        }
        for fault in faults
    ]
    return Upsert(TABLE, rows)


def cleared() -> Write:
    return Change(delete(TABLE))


def count_findings(database: Database) -> int:
    return sum(count for _, count in database.read(_COUNTS))


def read_findings(database: Database) -> Iterator[Fault]:
    """Every finding, by shard and then by position."""
    return (fault for _, fault in findings_from(database, (0, 0)))


def findings_from(database: Database, start: FindingPlace) -> Iterator[tuple[FindingPlace, Fault]]:
    for shard, count in database.read(_COUNTS):
        if shard >= start[0]:
            for first in range(start[1] if shard == start[0] else 0, count, _PAGE):
                rows = database.read(_IN_ORDER, shard=shard, skipped=first)
                yield from (((shard, n), _decode(row.fault)) for n, row in enumerate(rows, first))


def findings_at(database: Database, shard: int, positions: Sequence[int]) -> list[Fault]:
    rows = database.find(TABLE, shard=shard, position=positions)
    return [_decode(row.fault) for row in sorted(rows, key=lambda row: (row.position, row.fault))]


def has_finding(database: Database, shard: int, kind: FaultKind) -> bool:
    return bool(database.read(_OF_KIND, shard=shard, kind=kind.value))


def failed_hands(database: Database, shard: int, player: str, numbers: Sequence[int]) -> set[int]:
    spanned = range(min(numbers), max(numbers) + 1)
    return {row.hand for row in database.find(TABLE, shard=shard, player=player, hand=spanned)}
