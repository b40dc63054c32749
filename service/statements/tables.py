"""What is kept of statements. The log does not give it, so `rebuild` leaves it alone."""

from collections.abc import Iterable, Iterator
from hashlib import sha256

import msgspec
from msgspec import Struct
from sqlalchemy import Date, LargeBinary, Table, bindparam, delete, or_, select

from service.clock import Instant
from service.domain.ledger.period import Period
from service.domain.markets import Market
from service.statements.matching.follow_up import StatementBreak
from service.statements.matching.pairing import Pair
from service.statements.reading.layouts import Layout
from service.store.database.connection import Change, Database, Upsert, Write
from service.store.database.schema import Name, column, key, metadata

_PAGE = 200

COMPARISONS = Table("comparisons", metadata, key("place", Name), column("details", LargeBinary))
BREAKS = Table("statement_breaks", metadata, key("id", Name), column("details", LargeBinary))
MATCHES = Table(
    "statement_matches",
    metadata,
    key("day", Date),
    key("player", Name),
    key("reference", Name),
    key("first_day", Date),
    column("last_day", Date),
    sqlite_with_rowid=False,
)
LAYOUTS = Table(
    "statement_layouts", metadata, key("provider", Name), column("details", LargeBinary)
)


class ComparisonRecord(Struct, frozen=True):
    """`breaks` has the ids of those that it raised. With no `market`, it is the store's own."""

    id: str
    at: Instant
    by: str
    sha256: str
    provider: str | None
    period: Period
    status: str
    compared: bool
    rows: int
    matched: int
    ignored: int
    outside_period: int
    mismatches: int
    breaks: list[str]
    market: Market | None = None
    of_wallet: bool = False

    @property
    def place(self) -> str:
        return f"{self.at}{self.id}"


def saved_comparison(record: ComparisonRecord) -> Write:
    return Upsert(COMPARISONS, [{"place": record.place, "details": msgspec.json.encode(record)}])


def comparisons(database: Database, before: str) -> Iterator[ComparisonRecord]:
    """The kept comparisons before the cursor `before`, newest first."""
    place = COMPARISONS.c.place
    newest = select(COMPARISONS).order_by(place.desc()).limit(_PAGE)
    while rows := database.read(newest.where(place < before)):
        yield from (msgspec.json.decode(row.details, type=ComparisonRecord) for row in rows)
        before = rows[-1].place


def lasting_breaks(database: Database) -> list[StatementBreak]:
    rows = database.read(select(BREAKS.c.details))
    return [msgspec.json.decode(row.details, type=StatementBreak) for row in rows]


def saved_breaks(found: Iterable[StatementBreak]) -> Write:
    return Upsert(BREAKS, [{"id": b.found.id, "details": msgspec.json.encode(b)} for b in found])


def dropped_breaks(ended: Iterable[StatementBreak]) -> Write:
    statement = delete(BREAKS).where(BREAKS.c.id == bindparam("ended"))
    return Change(statement, [{"ended": each.found.id} for each in ended])


def saved_matches(agreed: Iterable[Pair], period: Period) -> Write:
    """The transfers that were matched on the first or last day of the period, or beyond."""
    ends = {"first_day": period.first, "last_day": period.last}
    rows = [
        {"day": day, "player": ours.player, "reference": ours.reference, **ends}
        for _, ours in agreed
        if not period.first < (day := ours.date) < period.last
    ]
    return Upsert(MATCHES, rows)


def matched_by_neighbours(database: Database, period: Period) -> set[tuple[str, str]]:
    """The period's transfers that a statement for an earlier or later period has matched.

    They do not count as missing from this one. A statement for the same days excuses nothing.
    """
    c, first, last = MATCHES.c, period.first, period.last
    beside = or_(c.last_day <= first, c.first_day >= last)
    other = or_(c.first_day != first, c.last_day != last)
    query = select(c.player, c.reference).where(c.day.between(first, last), beside, other)
    return {(player, reference) for player, reference in database.read(query)}


def layouts(database: Database, provider: str) -> list[Layout]:
    """The provider's saved layout. With no provider, every layout that was saved with none."""
    rows = database.read(select(LAYOUTS.c.details))
    saved = (msgspec.json.decode(row.details, type=Layout) for row in rows)
    return [layout for layout in saved if layout.provider == provider]


def saved_layout(layout: Layout) -> Write:
    """A layout replaces its provider's last one, or else the last one for its header."""
    owner = layout.provider or sha256(msgspec.json.encode(layout.header)).hexdigest()
    return Upsert(LAYOUTS, [{"provider": owner, "details": msgspec.json.encode(layout)}])
