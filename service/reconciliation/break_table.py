"""Every break that was ever found, and when each check last ran. `rebuild` leaves the breaks alone.

A break belongs to the `source` that found it: one part of the sweep, or a statement.
"""

from collections.abc import Iterable, Sequence

import msgspec
from msgspec import Struct
from sqlalchemy import Index, LargeBinary, Table, Text, bindparam, select, text, update

from service.clock import Instant
from service.domain.ledger.breaks import Break
from service.store.database.connection import Change, Database, Upsert, Write
from service.store.database.schema import Name, column, key, metadata, only_where

WALLET = "wallet"  # the source of the breaks about money that is owed
_LASTS = text("gone_at IS NULL")

BREAKS = Table(
    "breaks",
    metadata,
    key("id", Name),
    column("source", Name),
    column("found_at", Name),
    column("gone_at", Name, null=True),  # when its source first no longer found it
    column("details", LargeBinary),
    Index("lasting_breaks", "source", **only_where(_LASTS.text)),
)
SWEEPS = Table(
    "sweeps", metadata, key("part", Name), column("at", Text), column("rests_until", Text)
)
_b = BREAKS.c
_LASTING = select(_b.details).where(_LASTS)  # sorted by id, SQLite would read every old break
_OF_SOURCE = _LASTING.where(_b.source == bindparam("source"))
_OF_OTHERS = _LASTING.where(_b.source != bindparam("source"))
_GONE = select(_b.details, _b.gone_at).where(_b.gone_at.is_not(None))
_END = update(BREAKS).where(_b.id == bindparam("gone")).values(gone_at=bindparam("now"))
_decode = msgspec.json.Decoder(Break).decode


class Sweep(Struct, frozen=True):
    """When one part of the books was last checked. `at` is empty if it never was."""

    at: str = ""
    rests_until: str = ""


def lasting(database: Database, source: str | None = None) -> list[Break]:
    """The breaks that their source still finds, whether or not ops has noted them.

    By default these are all but the wallet's, of which Redis has a fresher list.
    """
    rows = database.read(_OF_SOURCE if source else _OF_OTHERS, source=source or WALLET)
    return sorted((_decode(row.details) for row in rows), key=lambda each: each.id)


def gone(database: Database) -> dict[Break, Instant]:
    return {_decode(details): at for details, at in database.read(_GONE)}


def saved(source: str, found: Iterable[Break]) -> Write:
    rows = [
        {
            "id": each.id,
            "source": source,
            "found_at": each.found_at,
            "gone_at": None,
            "details": msgspec.json.encode(each),
        }
        for each in found
    ]
    return Upsert(BREAKS, rows)


def ended(breaks: Iterable[Break], now: Instant) -> Write:
    return Change(_END, [{"gone": each.id, "now": now} for each in breaks])


def last_sweeps(database: Database, parts: Sequence[str]) -> dict[str, Sweep]:
    stored = {part: Sweep(*times) for part, *times in database.find(SWEEPS)}
    return {part: stored.get(part, Sweep()) for part in parts}


def saved_sweep(part: str, sweep: Sweep) -> Write:
    return Upsert(SWEEPS, [{"part": part, **msgspec.structs.asdict(sweep)}])
