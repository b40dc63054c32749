"""The par sheet of a game. Returns and payouts are fractions of the stake, before any rounding."""

import math
from itertools import count

from msgspec import Struct

from service.domain.game.cards import write_cards
from service.domain.game.largest_payout import best_tower
from service.domain.game.tables import BestReturn, odds_command
from service.domain.game.tower import FIRST_ROW, LAST_ROW, Rules, Terms, build
from service.domain.odds.par.bracket import CONFIDENCE, Play, bracket, learn
from service.domain.odds.par.kernel import deck_of, game_of
from service.domain.odds.par.simulator import Progress, Simulator
from service.domain.odds.par.strategies import Strategy, simple_play

_MARGIN = 0.0009
_USUAL_PAR = 15
_BAND_STARTS = (1, 2, 5, 10, 20)


class Chances(Struct, frozen=True):
    best_play: float
    always_dealing: float


class RowChances(Chances, frozen=True):
    """The chance that a hand reaches `row`, and that the row stands."""

    row: int


class Band(Struct, frozen=True):
    """The chance of a payout of `least` stakes or more, but under `below`."""

    least: int
    below: int | None
    chance: float


class Spread(Struct, frozen=True):
    """What best play is paid. The first band leaves out the hands that pay `nothing`."""

    standard_deviation: float
    nothing: float
    bands: list[Band]


class LargestPayout(Struct, frozen=True):
    points: int
    stakes: float
    cards: str


class ParSheet(Struct, frozen=True):
    rules: Rules
    copies: int
    heroes: int
    par: int
    seed: int
    hands: int
    confidence: float
    best_return: BestReturn
    smallest_par: int
    rows: list[RowChances]
    jackpot_rate: Chances
    payouts: Spread
    largest_payout: LargestPayout
    strategies: list[Strategy]


def par_sheet(
    terms: Terms, seed: int = 0, effort: int = 100, progress: Progress | None = None
) -> ParSheet:
    """Work out the par sheet. `effort` is the size of the sample, in percent of the usual."""
    deck = deck_of(terms)
    simulator = Simulator(game_of(terms.rules, deck), deck, seed, effort / 100, progress)
    # A higher par does not shrink the sample, so a run at `smallest_par` bears this one out.
    best = bracket(simulator, learn(simulator, LAST_ROW), _MARGIN * min(terms.par, _USUAL_PAR))
    play, simple = best.play, simple_play(simulator, terms.par)
    options = (f" --seed {seed}" if seed else "") + (f" --effort {effort}" if effort != 100 else "")
    return ParSheet(
        rules=terms.rules,
        copies=terms.copies,
        heroes=terms.heroes,
        par=terms.par,
        seed=seed,
        hands=play.hands,
        confidence=CONFIDENCE,
        best_return=BestReturn(
            low=math.floor(best.low / terms.par * 10_000) / 10_000,
            high=_rounded_up(best.high / terms.par),
            command=odds_command(terms) + options,
        ),
        smallest_par=next(par for par in count(1) if _rounded_up(best.high / par) < 1),
        rows=[
            RowChances(_share(play.stood[row], play), round(simple.stood[row], 6), row)
            for row in range(FIRST_ROW, LAST_ROW + 1)
        ],
        jackpot_rate=Chances(_share(play.jackpots, play), round(simple.jackpot_rate, 6)),
        payouts=_spread(play, terms.par),
        largest_payout=_largest_payout(terms),
        strategies=simple.strategies,
    )


def _rounded_up(fraction: float) -> float:
    return math.ceil(fraction * 10_000) / 10_000


def _share(hands: int, play: Play) -> float:
    return round(int(hands) / play.hands, 6)


def _spread(play: Play, par: int) -> Spread:
    bands = []
    for least, below in zip((0, *_BAND_STARTS), (*_BAND_STARTS, None), strict=True):
        hands = play.points[max(least * par, 1) : below and below * par].sum()
        bands.append(Band(least, below, _share(hands, play)))
    return Spread(round(play.deviation / par, 4), _share(play.points[0], play), bands)


def _largest_payout(terms: Terms) -> LargestPayout:
    cards = best_tower(terms)
    rows = build(terms, terms.par, cards)
    written = "/".join(map(write_cards, [cards[:1], *(row.dealt for row in rows)]))
    return LargestPayout(rows[-1].points, round(rows[-1].points / terms.par, 4), written)
