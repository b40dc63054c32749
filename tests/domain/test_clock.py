import time

from service.clock import now


def test_the_time_is_cut_to_the_millisecond_and_follows_the_clock_over_midnight(monkeypatch):
    readings = iter([1_798_243_199_007_900_000, 1_798_243_199_999_999_999, 1_798_243_200 * 10**9])
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: next(readings))
        read = [now(), now(), now()]
    assert read == [
        "2026-12-25T23:59:59.007Z",
        "2026-12-25T23:59:59.999Z",
        "2026-12-26T00:00:00.000Z",
    ]
