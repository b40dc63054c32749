from datetime import timedelta
from itertools import accumulate

from hypothesis import given
from hypothesis import strategies as st

from service.clock import later
from service.domain.player.reality_check import after_bet, playing_since


def at(seconds):
    return later("2027-01-01T00:00:00.000Z", timedelta(seconds=seconds))


@given(st.lists(st.integers(0, 600) | st.integers(0, 100_000)), st.integers(1, 9) | st.just(1440))
def test_the_few_gaps_that_are_kept_give_the_start_of_play_for_any_interval(gaps, interval):
    kept, start = after_bet((), None, at(0)), at(0)
    for gap, time in zip(gaps, accumulate(gaps), strict=True):
        kept = after_bet(kept, at(time - gap), at(time))
        start = at(time) if gap >= interval * 60 else start
        assert playing_since(kept, interval) == start
