"""Open and closed breaks. One is open while a check still finds it and no note has closed it."""

from msgspec import Struct, convert
from msgspec.structs import asdict

from service.adapters.findings import read_findings
from service.app.casino import Casino
from service.app.reports.sweeps import last_sweeps
from service.domain.events.house import BreakClosed
from service.domain.house.decide import Enact
from service.domain.ledger.breaks import Break
from service.domain.ledger.reconciliation import verifier_breaks
from service.refusals import NotFound


class BreakNotFound(NotFound):
    """No break has this id. It may have gone by itself."""


class Closure(Struct, frozen=True):
    at: str
    by: str
    reason: str


def open_breaks(casino: Casino) -> list[Break]:
    """Newest first. The verifier's need no sweep: they are open as soon as they are found."""
    house = casino.house.refresh()
    found = [
        *verifier_breaks(read_findings(casino.log), house.entries[0].record.at),
        *(each for sweep in last_sweeps(casino) for each in sweep.breaks),
    ]
    closed = house.latest.closed_breaks
    return sorted((each for each in found if each.id not in closed), key=order, reverse=True)


def closed_breaks(casino: Casino) -> dict[Break, Closure]:
    records = (entry.record for entry in casino.house.refresh().entries)
    return {
        convert(asdict(record.data), Break): Closure(record.at, record.actor, record.data.reason)
        for record in records
        if isinstance(record.data, BreakClosed)
    }


def close_break(
    casino: Casino, break_id: str, reason: str, actor: str, key: str | None
) -> tuple[Break, bool]:
    """The break, and whether `key` had closed it before."""
    known = (*open_breaks(casino), *closed_breaks(casino))
    found = next((each for each in known if each.id == break_id), None)
    if found is None:
        raise BreakNotFound(f"There is no break {break_id}. If there was, it has gone by itself.")
    event = BreakClosed(**asdict(found), reason=reason)
    _, replayed = casino.house.execute(Enact((event,)), actor, key)
    return found, replayed


def order(each: Break) -> str:
    return f"{each.found_at}{each.id}"
