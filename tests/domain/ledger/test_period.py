from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.clock import instant
from service.domain.ledger.days import END, with_added
from service.domain.ledger.period import MONTH, Period, quarter_of
from service.domain.ledger.totals import Totals


def test_a_period_has_each_month_that_it_touches():
    period = Period(date(2025, 12, 31), date(2026, 2, 1))
    assert list(period.spans(MONTH)) == ["2025-12", "2026-01", "2026-02"]


@pytest.mark.parametrize("zone", ["Asia/Kathmandu", "Europe/London", "Australia/Lord_Howe"])
def test_every_local_midnight_starts_a_quarter(zone):
    for number in range(365):
        midnight = datetime.combine(date(2026, 1, 1) + timedelta(number), time(), ZoneInfo(zone))
        start, last = (instant(midnight.astimezone(UTC) + timedelta(seconds=n)) for n in (0, 899))
        assert quarter_of(start) == quarter_of(last) == start


@given(st.lists(st.tuples(st.integers(1, 5), st.sampled_from("ab"), st.integers(1, 9))))
def test_the_cache_is_the_same_in_whatever_order_days_come(moves):
    cached = {}
    for number, table, amount in moves:
        day = f"2026-03-0{number}"
        loaded = {t: {d: row for d, row in rows.items() if d >= day} for t, rows in cached.items()}
        changed = with_added(loaded, [(day, {table: Totals(bets=amount)})])
        cached[table] = cached.get(table, {}) | changed[table]
    for table, rows in cached.items():
        own = [(f"2026-03-0{number}", amount) for number, at, amount in moves if at == table]
        assert {day: (row.earlier.bets, row.within.bets) for day, row in rows.items()} == {
            day: (sum(n for d, n in own if d < day), sum(n for d, n in own if d == day))
            for day in {END, *dict(own)}
        }
