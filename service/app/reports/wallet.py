"""What is owed to the operator's wallet, and the breaks that follow from it."""

from service.adapters.database.breaks import lasting
from service.adapters.database.late_answers import read_late_answers
from service.adapters.refusals import IndexIncomplete
from service.app.casino import Casino
from service.app.deliveries import delivery_index
from service.domain.ledger.breaks import OWED, Break
from service.domain.ledger.wallet_breaks import late_answer_breaks, owed_breaks


def found_at_wallet(casino: Casino) -> list[Break]:
    late = late_answer_breaks(read_late_answers(casino.database), casino.house.last_known().money)
    return [*_overdue(casino), *late]


def _overdue(casino: Casino) -> list[Break]:
    """Read from Redis, so that it shows even when the cause is that no worker runs.

    While a rebuild has Redis's index wiped, what the last sweep found stands.
    """
    try:
        owed = delivery_index(casino).owed()
    except IndexIncomplete:
        return [each for each in lasting(casino.database) if each.kind in OWED]
    return list(owed_breaks(owed, casino.clock(), casino.house.last_known().money))
