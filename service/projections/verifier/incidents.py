"""Each shard's sums of the incidents that concerns are made of."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
from sqlalchemy import BigInteger, Index, LargeBinary, Text, bindparam, func, select

from service.domain.audit.conduct.assessment import concern_of
from service.domain.audit.conduct.concerns import MOST_CONCERNS_OF_A_KIND
from service.domain.audit.conduct.incidents import Conduct, Incidents, Topic
from service.store.database.connection import Database, Upsert, Write
from service.store.database.schema import Name, column, key, sharded_table, storable

TABLE = sharded_table(
    "incidents",
    key("topic", Name),
    column("kind", Text),
    column("player", Name),  # empty for a sum over all players
    column("weight", BigInteger),  # for one player's: the count if it makes a concern, or else 0
    column("state", LargeBinary),
    Index("incidents_by_weight", "kind", "weight"),
    Index("incidents_by_player", "player"),
)
_c = TABLE.c
_COUNTS = select(_c.kind, func.count()).where(_c.weight > 0).group_by(_c.kind)
_HEAVIEST = (
    select(_c.state)
    .where(_c.kind == bindparam("kind"), _c.weight > 0)
    .order_by(_c.weight.desc(), _c.player)
    .limit(bindparam("most"))
)
_decode = msgspec.json.Decoder(tuple[Topic, Incidents]).decode


def added(database: Database, shard: int, conduct: Mapping[Topic, Incidents]) -> Write:
    """The write that adds `conduct` to the shard's sums for its topics."""
    names = {topic: storable(" ".join(topic)) for topic in conduct}
    totals = _summed(database.find(TABLE, shard=shard, topic=names.values()))
    totals.merge(conduct)
    rows = [
        {
            "shard": shard,
            "topic": names[topic],
            "kind": topic.kind.value,
            "player": topic.player,
            "weight": total.count if topic.player and concern_of(topic, total) else 0,
            "state": msgspec.json.encode((topic, total)),
        }
        for topic, total in totals.items()
        if topic in names
    ]
    return Upsert(TABLE, rows)


def read_conduct(database: Database, most: int = MOST_CONCERNS_OF_A_KIND) -> tuple[Conduct, int]:
    """All players' summed conduct with each kind's `most` heaviest, and how many are left out."""
    conduct, left_out = _summed(database.find(TABLE, player="")), 0
    for kind, count in database.read(_COUNTS):
        conduct.merge(_summed(database.read(_HEAVIEST, kind=kind, most=most)))
        left_out += max(count - most, 0)
    return conduct, left_out


def _summed(rows: Iterable[Any]) -> Conduct:
    conduct = Conduct()
    for row in rows:
        conduct.add(*_decode(row.state))
    return conduct
