"""Find seeds, references and wallet ids that the live log uses twice, in any shards."""

import math
import time

from service.adapters.database import findings, uses
from service.app.casino import Casino
from service.domain.audit.uses import Use, reuses, uses_in
from service.domain.events.records import legible
from service.log.envelope import Entry

_AT_ONCE = 2000


def has_new_uses(casino: Casino) -> bool:
    return bool(uses.uncompared(casino.database, 1))


def find_reuse(casino: Casino, seconds: float = math.inf) -> None:
    """Among the uses that the verifier has newly stored, for about `seconds` at most."""
    database, deadline = casino.database, time.monotonic() + seconds
    while time.monotonic() < deadline and (rows := uses.uncompared(database, _AT_ONCE)):
        faults = reuses(_uses_at(casino, sorted(uses.duplicates(database, rows))))
        found = (findings.recorded(fault.shard or 0, [fault]) for fault in faults)
        database.write([*found, uses.compared(rows)])


def _uses_at(casino: Casino, places: list[tuple[int, int]]) -> list[Use]:
    """From the events themselves, since different keys can share a digest."""
    lines = casino.log.at(places) if places else []
    return [
        use
        for (shard, position), raw in zip(places, lines, strict=True)
        if raw and (record := legible(raw))
        for use in uses_in([Entry(record, raw, "", position)], shard)
    ]
