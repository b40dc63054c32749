"""What is kept of statements. The log does not give it, so `rebuild` leaves it alone."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.json import decode, encode
from msgspec.structs import replace
from sqlalchemy import Date, LargeBinary, Table, bindparam, delete, or_, select

from service.clock import Instant
from service.domain.ledger.period import Period
from service.domain.markets import Market
from service.reconciliation import break_table
from service.statements.matching.follow_up import StatementBreak, breaks_of, follow_up
from service.statements.matching.matching import Matching
from service.statements.reading.layouts import Layout
from service.store.database.connection import Change, Database, Upsert, Write
from service.store.database.schema import Name, column, key, metadata

SOURCE = "statements"  # of their breaks
_PAGE = 200
T = TypeVar("T")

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
_END_BREAK = delete(BREAKS).where(BREAKS.c.id == bindparam("ended"))


class ComparisonRecord(Struct, frozen=True):
    """A kept comparison, with the ids of the `breaks` that it raised. No `market` means home."""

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


def keep(
    database: Database,
    home: Market,
    record: ComparisonRecord,
    matching: Matching,
    layout: Layout | None,
    most_breaks: int,
) -> None:
    """Store a comparison. It opens and ends no break if it compared nothing, or was `behind`."""
    with database.transaction(exclusive=True):
        if record.compared and record.status != "behind":
            market = record.market or home
            # One brand's comparison ends no break of another's, even if it is of the same file.
            lasting = _decoded(database.read(select(BREAKS)), StatementBreak)
            earlier = [b for b in lasting if (b.found.market or home).brand == market.brand]
            raised = breaks_of(matching, market, record.sha256, record.at, most_breaks)
            found, ended = follow_up(earlier, raised, matching, record.sha256, record.period)
            record = replace(record, breaks=[each.found.id for each in found])
            database.write(
                [
                    break_table.saved(SOURCE, (each.found for each in found)),
                    break_table.ended((each.found for each in ended), record.at),
                    Upsert(BREAKS, [{"id": b.found.id, "details": encode(b)} for b in found]),
                    Change(_END_BREAK, [{"ended": each.found.id} for each in ended]),
                    _edge_matches(matching, record.period),
                ]
            )
        if record.compared and layout:
            # A layout replaces its provider's last one, or else the last one for its header.
            owner = layout.provider or sha256(encode(layout.header)).hexdigest()
            database.write([Upsert(LAYOUTS, [{"provider": owner, "details": encode(layout)}])])
        database.write([Upsert(COMPARISONS, [{"place": record.place, "details": encode(record)}])])


def comparisons(database: Database, before: str) -> Iterator[ComparisonRecord]:
    """The kept comparisons before the cursor `before`, newest first."""
    place = COMPARISONS.c.place
    newest = select(COMPARISONS).order_by(place.desc()).limit(_PAGE)
    while rows := database.read(newest.where(place < before)):
        yield from _decoded(rows, ComparisonRecord)
        before = rows[-1].place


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
    saved = _decoded(database.read(select(LAYOUTS)), Layout)
    return [layout for layout in saved if layout.provider == provider]


def _edge_matches(matching: Matching, period: Period) -> Write:
    """The transfers that were matched on the first or last day of the period, or beyond."""
    ends = {"first_day": period.first, "last_day": period.last}
    rows = [
        {"day": day, "player": ours.player, "reference": ours.reference, **ends}
        for _, ours in matching.agreed
        if not period.first < (day := ours.at.date()) < period.last
    ]
    return Upsert(MATCHES, rows)


def _decoded(rows: Iterable[Any], kind: type[T]) -> list[T]:
    return [decode(row.details, type=kind) for row in rows]
