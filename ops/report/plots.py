"""Where the marks of the report's plots go. The template draws them as SVG."""

from collections.abc import Iterable, Mapping
from datetime import date
from itertools import accumulate
from math import log10

from msgspec import Struct

from service.domain.game.tables import BestReturn
from service.domain.odds.control_limit import Volume, control_limit

WIDTH, HEIGHT = 300, 130  # of the area inside the axes
_STEPS = (0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 5, 25, 100, 1000, 1e5)
_MOST_TICKS = 5
_P_DECADES = 6

Points = list[tuple[float, float]]


class ReturnPlot(Struct, frozen=True):
    """A plot of a table's return so far, day by day. Each y is measured down from the top."""

    days: tuple[str, str]
    actual: Points
    limit: Points
    claim: float | None
    ticks: list[tuple[float, str]]


def plot_return(by_day: Mapping[str, Volume], claim: BestReturn | None) -> ReturnPlot:
    days = sorted(by_day)
    totals = list(accumulate(by_day[day] for day in days))
    actual = [total.payouts / total.stakes for total in totals]
    limits = [control_limit(total, claim.high) for total in totals] if claim else []
    # The limit starts far above the rest, so only its end must fit.
    shown = [*actual, *limits[-1:], *([claim.high] if claim else [])]
    step = next((s for s in _STEPS if (max(shown) - min(shown)) / s < _MOST_TICKS - 1), max(shown))
    low, high = int(min(shown) // step), int(max(shown) // step) + 1

    def y(value: float) -> float:
        return round(HEIGHT * (high - value / step) / (high - low), 1)

    xs = _places(days)
    return ReturnPlot(
        days=(days[0], days[-1]),
        actual=list(zip(xs, map(y, actual), strict=True)),
        limit=list(zip(xs, map(y, limits), strict=False)),
        claim=y(claim.high) if claim else None,
        ticks=[(y(tick * step), f"{tick * step:.0%}") for tick in range(low, high + 1)],
    )


def place_p_value(p_value: float) -> float:
    """The p-value's place on a logarithmic scale, from a millionth at the left to 1."""
    return round(WIDTH * (1 + log10(max(p_value, 10**-_P_DECADES)) / _P_DECADES), 1)


def _places(days: Iterable[str]) -> list[float]:
    numbers = [date.fromisoformat(day).toordinal() for day in days]
    span = numbers[-1] - numbers[0]
    return [round(WIDTH * (n - numbers[0]) / span, 1) if span else WIDTH / 2 for n in numbers]
