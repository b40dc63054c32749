"""Simple strategies, all scored on the same towers."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from numpy.random import Generator
from numpy.typing import NDArray

from service.domain.game.tower import FIRST_ROW, LAST_ROW
from service.domain.odds.par import trials
from service.domain.odds.par.bracket import STANDARD_ERRORS
from service.domain.odds.par.kernel import Deck, Game
from service.domain.odds.par.simulator import Simulator
from service.domain.odds.par.trials import Counts

_HANDS = 2_000_000
_ROWS = np.arange(LAST_ROW + 1)


class Strategy(Struct, frozen=True):
    """A return as a fraction of the stake, give or take `margin`."""

    name: str
    mean_return: float
    margin: float


class SimplePlay(Struct, frozen=True):
    """The strategies, and the chances of each row standing and of a jackpot if one always deals."""

    strategies: list[Strategy]
    stood: list[float]
    jackpot_rate: float


class _Batch(Struct, frozen=True):
    hands: int
    stood: Counts
    jackpots: int
    moments: dict[str, tuple[int, int]]


def simple_play(simulator: Simulator, par: int) -> SimplePlay:
    batches = list(simulator.run("Playing simple strategies", _HANDS, _batch, par))
    hands = sum(batch.hands for batch in batches)
    strategies = []
    for name in batches[0].moments:
        mean, square = np.sum([batch.moments[name] for batch in batches], axis=0) / hands
        margin = STANDARD_ERRORS * np.sqrt((square - mean**2) / hands)
        strategies.append(
            Strategy(name, round(float(mean / par), 4), round(float(margin / par), 4))
        )
    stood = np.sum([batch.stood for batch in batches], axis=0) / hands
    return SimplePlay(strategies, stood.tolist(), sum(b.jackpots for b in batches) / hands)


def _batch(game: Game, deck: Deck, random: Generator, hands: int, par: int) -> _Batch:
    points, stood, gate_kept = trials.towers(game, deck, random, hands)
    moments = {}
    for name, cashes_out in _cash_outs(points, gate_kept, par):
        # A row that fell, and every row under it, has no points.
        stops = cashes_out & (_ROWS >= FIRST_ROW) | (_ROWS == LAST_ROW)
        won = points[np.arange(hands), stops.argmax(axis=-1)]
        moments[name] = int(won.sum()), int((won * won).sum())
    jackpots = int((stood & gate_kept)[:, LAST_ROW].sum())
    return _Batch(hands, stood.sum(axis=0), jackpots, moments)


def _cash_outs(
    points: Counts, gate_kept: NDArray[np.bool_], par: int
) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """Each strategy, with the rows at which it would cash out."""
    for row in range(FIRST_ROW, 6):
        yield f"Cash out at row {row}", np.equal(_ROWS, row)
    yield "Cash out once the stake is back", points >= par
    yield "Cash out once the Gate is spent", ~gate_kept
    yield "Cash out once either happens", (points >= par) | ~gate_kept
    yield "Never cash out", _ROWS == LAST_ROW
