"""What is owed to the operator's wallet, and the breaks that follow from it."""

from service.adapters.database.late_answers import read_late_answers
from service.app.casino import Casino
from service.app.deliveries import delivery_index
from service.domain.ledger.breaks import Break
from service.domain.ledger.wallet_breaks import late_answer_breaks, owed_breaks


def found_at_wallet(casino: Casino) -> list[Break]:
    """What is owed is read from Redis, so it shows even when the cause is that no worker runs."""
    money, owed = casino.house.last_known().money, delivery_index(casino).owed()
    late = read_late_answers(casino.database)
    return [*owed_breaks(owed, casino.clock(), money), *late_answer_breaks(late, money)]
