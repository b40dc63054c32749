"""The comparisons that ops has run, and the breaks that they put on the dashboard."""

from msgspec.structs import replace

from service.domain.markets import Market
from service.reconciliation import break_table
from service.statements import tables
from service.statements.matching.follow_up import breaks_of, continued, settled_by
from service.statements.matching.matching import Matching
from service.statements.reading.layouts import Layout
from service.statements.tables import ComparisonRecord
from service.store.database.connection import Database, Write

SOURCE = "statements"  # of their breaks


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
        writes: list[Write] = []
        if record.compared and record.status != "behind":
            record, writes = _followed_up(database, home, record, matching, most_breaks)
        if record.compared and layout:
            writes.append(tables.saved_layout(layout))
        database.write([*writes, tables.saved_comparison(record)])


def _followed_up(
    database: Database, home: Market, record: ComparisonRecord, matching: Matching, most_breaks: int
) -> tuple[ComparisonRecord, list[Write]]:
    """One brand's comparison ends no break of another's, even if it is of the same file."""
    market = record.market or home
    earlier = [
        b for b in tables.lasting_breaks(database) if (b.found.market or home).brand == market.brand
    ]
    known = {each.found.id: each for each in earlier}
    found = [
        continued(each, known.get(each.found.id))
        for each in breaks_of(matching, market, record.sha256, record.at, most_breaks)
    ]
    ids = [each.found.id for each in found]
    settled = settled_by(matching, record.sha256, record.period, earlier)
    ended = [each for each in settled if each.found.id not in ids]
    return replace(record, breaks=ids), [
        break_table.saved(SOURCE, (each.found for each in found)),
        break_table.ended((each.found for each in ended), record.at),
        tables.saved_breaks(found),
        tables.dropped_breaks(ended),
        tables.saved_matches(matching.agreed, record.period),
    ]
