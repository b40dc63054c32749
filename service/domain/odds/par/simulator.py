"""Runs trials on every core. A seed gives the same results on any number of cores."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from numpy.random import Generator

from service.domain.odds.par.kernel import Deck, Game

_BATCHES = 40
_Result = TypeVar("_Result")
_Extra = ParamSpec("_Extra")

# A progress bar. It is given the steps, their stage's name and their number, and passes them on.
Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]


class Simulator:
    """Runs trials in batches, each on its own random stream. `effort` scales their size."""

    def __init__(
        self, game: Game, deck: Deck, seed: int, effort: float, progress: Progress | None = None
    ) -> None:
        self._game, self._deck = game, deck
        self._random = np.random.default_rng(seed)
        self._effort = effort
        self._progress: Progress = progress or (lambda steps, _stage, _total: steps)

    def run(
        self,
        stage: str,
        hands: float,
        trial: Callable[Concatenate[Game, Deck, Generator, int, _Extra], _Result],
        *args: _Extra.args,
        **kwargs: _Extra.kwargs,
    ) -> Iterator[_Result]:
        """The result of each batch, in a fixed order."""
        each = math.ceil(hands * min(self._effort, 1) / _BATCHES)
        streams = self._random.spawn(round(_BATCHES * max(self._effort, 1)))

        def batch(stream: Generator) -> _Result:
            return trial(self._game, self._deck.copy(), stream, each, *args, **kwargs)

        with ThreadPoolExecutor(os.cpu_count()) as threads:
            yield from self._progress(threads.map(batch, streams), stage, len(streams))
