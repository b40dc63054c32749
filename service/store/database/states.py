"""Tables in which a projection keeps a struct for each name, as JSON, between batches."""

from collections.abc import Iterable, Mapping
from typing import Generic, TypeVar

import msgspec
from sqlalchemy import LargeBinary, bindparam, select

from service.store.database.connection import Database, Upsert, Write
from service.store.database.schema import Name, column, key, sharded_table, storable
from service.store.refusals import IndexIncomplete

State = TypeVar("State")


class StateTable(Generic[State]):
    """JSON, and not MessagePack, because a forged number or a sum of squares may pass 64 bits."""

    def __init__(self, name: str, kind: type[State]) -> None:
        self.table = sharded_table(name, key("name", Name), column("state", LargeBinary))
        self._decode = msgspec.json.Decoder(kind).decode
        c = self.table.c
        self._named = select(c.name, c.state).where(
            c.shard == bindparam("shard"), c.name.in_(bindparam("names", expanding=True))
        )

    def load(self, database: Database, shard: int, names: Iterable[str]) -> dict[str, State]:
        """Names with no state yet are left out."""
        wanted = {storable(name): name for name in names}
        rows = database.read(self._named, shard=shard, names=list(wanted)) if wanted else ()
        return {wanted[name]: self._read(shard, state) for name, state in rows}

    def load_all(self, database: Database, shard: int) -> dict[str, State]:
        query = select(self.table.c.name, self.table.c.state).filter_by(shard=shard)
        return {name: self._read(shard, state) for name, state in database.read(query)}

    def _read(self, shard: int, state: bytes) -> State:
        try:
            return self._decode(state)
        except (ValueError, TypeError):
            raise IndexIncomplete(shard) from None

    def saved(self, shard: int, states: Mapping[str, State]) -> Write:
        rows = [
            {"shard": shard, "name": name, "state": msgspec.json.encode(state)}
            for name, state in states.items()
        ]
        return Upsert(self.table, rows)
