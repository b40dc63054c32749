"""Find seeds, references and wallet ids that the live log uses twice, in any shards."""

import math
import time

from service.casino import Casino
from service.domain.audit.rules.uses import reuses
from service.projections.verifier import uses
from service.store.database import findings

_AT_ONCE = 2000


def has_new_uses(casino: Casino) -> bool:
    return bool(uses.uncompared(casino.database, 1))


def find_reuse(casino: Casino, seconds: float = math.inf) -> None:
    """Look for reuse among the newly stored uses, for about `seconds` at most."""
    database, deadline = casino.database, time.monotonic() + seconds
    while time.monotonic() < deadline and (rows := uses.uncompared(database, _AT_ONCE)):
        places = sorted(uses.matches(database, rows))
        faults = reuses(zip(places, casino.log.at(places) if places else (), strict=True))
        found = (findings.recorded(fault.shard or 0, [fault]) for fault in faults)
        database.write([*found, uses.compared(rows)])
