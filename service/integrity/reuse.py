"""Find seeds, references and wallet ids that the live log uses twice, in any shards."""

import math
import time

from service.domain.audit.rules.uses import reuses
from service.projections.verifier import uses
from service.store.database import findings
from service.store.log import Log

_AT_ONCE = 2000


def has_new_uses(log: Log) -> bool:
    return bool(uses.uncompared(log.database, 1))


def find_reuse(log: Log, seconds: float = math.inf) -> None:
    """Look for reuse among the newly stored uses, for about `seconds` at most."""
    database, deadline = log.database, time.monotonic() + seconds
    while time.monotonic() < deadline and (rows := uses.uncompared(database, _AT_ONCE)):
        places = sorted(uses.matches(database, rows))
        faults = reuses(zip(places, log.at(places) if places else (), strict=True))
        found = (findings.recorded(fault.shard or 0, [fault]) for fault in faults)
        database.write([*found, uses.compared(rows)])
