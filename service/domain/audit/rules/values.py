"""Values that a line can hold but no server writes, checked alike in every type of event."""

import re
from typing import get_args

from msgspec.structs import astuple, fields

from service.clock import Instant, is_real
from service.domain.audit.faults import illegal
from service.domain.events.declaration import Unique
from service.domain.events.player import Control
from service.domain.events.records import HAS_UNIQUE_IDS, STORED_TYPES, Event

# A wallet may keep ids in a column that ignores case, hyphens, spaces or the end of a long text.
_is_uuid = re.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").fullmatch
_TIMES = {
    kind: [each.name for each in fields(kind) if Instant in (each.type, *get_args(each.type))]
    for kind in STORED_TYPES.values()
}
# Most of a log's events are of other types, and can skip `check_values`.
HAS_VALUES_TO_CHECK = HAS_UNIQUE_IDS | {
    kind for kind, times in _TIMES.items() if times or issubclass(kind, Control)
}


def check_values(event: Event) -> None:
    for name in _TIMES[type(event)]:
        if (at := getattr(event, name)) and not is_real(at):
            raise illegal(f"There is no such time as {at}.")
    if (sent := event.unique_ids().get(Unique.WALLET_ID)) is not None and not _is_uuid(sent):
        raise illegal(f"{sent!r} is no lower-case UUID, so a wallet could take it for another id.")
    if isinstance(event, Control) and any(isinstance(n, int) and n < 0 for n in astuple(event)):
        raise illegal("A limit is negative.")
