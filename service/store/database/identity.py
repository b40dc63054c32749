"""Which store a database belongs to, and which code's read models it holds: a table of one row."""

import msgspec
from msgspec import Struct
from sqlalchemy import Integer, Table, Text, select, text

from service.refusals import Unavailable
from service.store.database.connection import Change, Database, Upsert, Write
from service.store.database.schema import column, key, metadata

TABLE = Table(
    "identity",
    metadata,
    key("id", Text),
    column("store", Text),
    column("epoch", Integer),
    column("versions", Text),
    column("mac_key", Text),
)
_READ = select(text("*")).select_from(TABLE)  # it is also read before it is migrated
_HOLD = _READ.with_for_update(read=True)


class WrongDatabase(Unavailable):
    """The database is not this store's own, or another version of the server has taken it over."""


class Identity(Struct, frozen=True):
    """Whose database this is. Redis records the random `id`, and `versions` name the layouts.

    `mac_key` names the key that the store's tags are made with, and is empty until it has tags.
    """

    id: str
    store: str
    epoch: int
    versions: dict[str, str]
    mac_key: str


def read_identity(database: Database, hold: bool = False) -> Identity | None:
    """The database's identity. With `hold`, nobody can change it until the transaction ends."""
    for row in database.read(_HOLD if hold else _READ):
        versions = msgspec.json.decode(row.versions)
        return Identity(row.id, row.store, row.epoch, versions, getattr(row, "mac_key", ""))
    return None


def save_identity(identity: Identity) -> Write:
    versions = msgspec.json.encode(identity.versions).decode()
    return Upsert(TABLE, [msgspec.structs.asdict(identity) | {"versions": versions}])


def change_id(new: str) -> Write:
    return Change(TABLE.update().values(id=new))
