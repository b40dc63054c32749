from service.domain.events.house import DayClosed
from service.domain.ledger.breaks import carried_over
from service.domain.ledger.reconciliation import closed_day_breaks
from service.domain.ledger.totals import MOVES
from service.domain.markets import Market

RELEASED_ID = "42b3b5ad7227469f"  # what the first release gave this break, which its notes name


def test_a_changed_day_is_told_in_the_store_s_currency_and_keeps_its_id():
    then = dict.fromkeys([*MOVES, "hands", "opening", "closing"], 0)
    days = [
        (
            DayClosed("2026-12-24", then, (1,)),
            then | {"deposits": 1250, "hands": 1, "closing": 1250},
        )
    ]
    [found] = carried_over([], closed_day_breaks(days, Market("main", "EUR", 2)), "first")
    assert (found.id, found.found_at) == (RELEASED_ID, "first")
    assert found.detail.endswith("deposits from 0.00 EUR to 12.50 EUR, hands from 0 to 1.")
    assert carried_over([found], closed_day_breaks(days, Market("main", "EUR", 2)), "later") == [
        found
    ]
