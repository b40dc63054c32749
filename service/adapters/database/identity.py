"""Which store a database belongs to, and which code's read models it holds: a table of one row."""

import msgspec
from msgspec import Struct
from sqlalchemy import Boolean, Integer, Table, Text, select

from service.adapters.database.connection import Change, Database, Upsert, Write
from service.adapters.database.schema import column, key, metadata
from service.refusals import Unavailable

TABLE = Table(
    "identity",
    metadata,
    key("id", Text),
    column("store", Text),
    column("epoch", Integer),
    column("upgraded", Boolean),
    column("versions", Text),
)
_READ = select(TABLE)
_HOLD = _READ.with_for_update(read=True)


class WrongDatabase(Unavailable):
    """The database is not this store's own, or another version of the server has taken it over."""


class Identity(Struct, frozen=True):
    """`id` is random, and Redis records it. `versions` are those of the schema and projections.

    An `upgraded` store had events before it had a database.
    """

    id: str
    store: str
    epoch: int
    upgraded: bool
    versions: dict[str, str]


def read_identity(database: Database, hold: bool = False) -> Identity | None:
    """With `hold`, nobody can change it until the caller's transaction ends."""
    for *row, versions in database.read(_HOLD if hold else _READ):
        return Identity(*row, msgspec.json.decode(versions))  # type: ignore[call-arg]
    return None


def save_identity(identity: Identity) -> Write:
    versions = msgspec.json.encode(identity.versions).decode()
    return Upsert(TABLE, [msgspec.structs.asdict(identity) | {"versions": versions}])


def change_id(new: str) -> Write:
    return Change(TABLE.update().values(id=new))
