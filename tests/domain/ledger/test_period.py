from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from service.domain.ledger.period import Period


@given(st.dates(date(2023, 1, 1), date(2026, 1, 1)), st.integers(0, 800))
def test_a_period_s_spans_cover_each_of_its_days_once_and_no_other(first, length):
    period = Period(first, first + timedelta(length))
    spans = list(period.spans())
    for offset in range(-370, length + 370):
        day = first + timedelta(offset)
        assert sum(spans.count(str(day)[:size]) for size in (4, 7, 10)) == (day in period)
    assert len(spans) <= 2 * (30 + 11) + 2


def test_a_year_is_one_span_like_a_day():
    assert list(Period(date(2026, 1, 1), date(2026, 12, 31)).spans()) == ["2026"]
    assert list(Period(date(2025, 12, 31), date(2026, 2, 1)).spans()) == [
        "2025-12-31",
        "2026-01",
        "2026-02-01",
    ]
