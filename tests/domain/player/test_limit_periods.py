from datetime import timedelta

import pytest

from service.clock import later
from service.domain.events.player import LimitPeriod
from service.domain.player.limits import PeriodSums, end_of


# Havana's clocks skip midnight in spring, and pass it twice in autumn.
@pytest.mark.parametrize("zone", ["UTC", "Europe/London", "Asia/Kathmandu", "America/Havana"])
@pytest.mark.parametrize("period", LimitPeriod)
def test_a_sum_starts_again_exactly_at_the_end_of_its_period(period, zone):
    for days in range(2 * 366):
        at = later("2027-01-01T00:00:00.000Z", timedelta(days=days))
        sums, end = PeriodSums().plus(5, at, zone), end_of(period, at, zone)
        last_moment = later(end, timedelta(milliseconds=-1))
        assert (sums.over(period, last_moment, zone), sums.over(period, end, zone)) == (5, 0), at
