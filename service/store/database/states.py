"""Tables in which a projection keeps a struct for each name, as JSON, between batches."""

from collections.abc import Iterable, Mapping
from typing import Generic, TypeVar

import msgspec
from sqlalchemy import LargeBinary

from service.store.database.connection import Database, Upsert, Write
from service.store.database.schema import Name, column, key, sharded_table, storable
from service.store.refusals import IndexIncomplete

State = TypeVar("State")


class StateTable(Generic[State]):
    """A projection's states by name, as JSON: their numbers may pass MessagePack's 64 bits."""

    def __init__(self, name: str, kind: type[State]) -> None:
        self.table = sharded_table(name, key("name", Name), column("state", LargeBinary))
        self._decode = msgspec.json.Decoder(kind).decode

    def load(self, database: Database, shard: int, names: Iterable[str]) -> dict[str, State]:
        """The states under these names. A name with no state yet is left out."""
        wanted = {storable(name): name for name in names}
        rows = database.find(self.table, shard=shard, name=wanted)
        return {wanted[name]: self._read(shard, state) for _, name, state in rows}

    def load_all(self, database: Database, shard: int) -> dict[str, State]:
        rows = database.find(self.table, shard=shard)
        return {name: self._read(shard, state) for _, name, state in rows}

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
