"""The tower that pays most, found by branch and bound.

It is a jackpot in which no card burns. A Hero could save a row with burned cards, but would cost
more than the burned cards could add.
"""

from collections.abc import Iterator
from itertools import accumulate

from service.domain.game.cards import HERO, RANKS, Cards
from service.domain.game.tower import FIRST_ROW, LAST_ROW, TOWER_CARDS, Rules, Terms, cards_through

_Plan = dict[int, int]
"""The rows that are to be sets, each with its card."""

_HIGH_TO_LOW = (*reversed(RANKS), HERO)
_ROOM = 21  # the most cards of one rank that fit without a burn: every other row, and the Gate
_ROWS = {row: range(cards_through(row - 1), cards_through(row)) for row in range(1, LAST_ROW + 1)}
_ROW_OF = [row for row, places in _ROWS.items() for _ in places]
_ABOVE = [
    [over for over in (place - row, place - row + 1) if row > FIRST_ROW and over in _ROWS[row - 1]]
    for place, row in enumerate(_ROW_OF)
]
_TOUCHING = [
    _ABOVE[place] + [under for under in range(TOWER_CARDS) if place in _ABOVE[under]]
    for place in range(TOWER_CARDS)
]


def best_tower(terms: Terms) -> Cards:
    """The 36 cards, in deal order, of a tower that no other from this deck outscores."""
    held = [terms.heroes] + [min(terms.copies, _ROOM)] * len(RANKS)
    search = _Search(held)
    if terms.rules is Rules.CLASSIC:
        search.try_classic_sets()
    else:
        search.try_tavern_sets(LAST_ROW, {})
    return search.tower


class _Search:
    def __init__(self, held: list[int]) -> None:
        self.held = held
        self.points = -1
        self.tower: Cards = ()

    def try_classic_sets(self) -> None:
        """Try each single set. Only the lowest counts, and it multiplies every card."""
        for row in range(LAST_ROW, FIRST_ROW - 1, -1):
            for card in self._sets(row, {}):
                self._complete({row: card}, fixed=row * row * card, weight=row, first=0)

    def try_tavern_sets(self, row: int, plan: _Plan) -> None:
        """Try sets from `row` up. Each multiplies its own row, and the Gate counts for nothing."""
        fixed = sum(size * size * card for size, card in plan.items())
        if row < FIRST_ROW:
            self._complete(plan, fixed, weight=1, first=1)
            return
        left = self._left(plan)
        sets_above = sum(
            size * size * max(card for card in _HIGH_TO_LOW if left[card] >= size or card == HERO)
            for size in range(FIRST_ROW, row + 1)
        )
        if fixed + sets_above + _highest(left, TOWER_CARDS - 1 - sum(plan)) > self.points:
            for card in self._sets(row, plan):
                self.try_tavern_sets(row - 1, {**plan, row: card})
            self.try_tavern_sets(row - 1, plan)

    def _left(self, plan: _Plan) -> list[int]:
        left = self.held.copy()
        for size, card in plan.items():
            left[card] -= size
        return left

    def _sets(self, row: int, plan: _Plan) -> Iterator[int]:
        left = self._left(plan)
        for card in _HIGH_TO_LOW:
            if left[card] >= row and (card == HERO or card != plan.get(row + 1)):
                yield card

    def _complete(self, plan: _Plan, fixed: int, weight: int, first: int) -> None:
        """Fill the places from `first` on that the plan leaves free, if that can beat the best."""
        left = self._left(plan)
        tower = [plan.get(row) for row in _ROW_OF]
        free = [place for place in range(first, TOWER_CARDS) if tower[place] is None]
        for total in range(_highest(left, len(free)), -1, -1):
            if fixed + weight * total <= self.points:
                return
            if _fill(tower, free, left, total):
                spare = next((card for card in _HIGH_TO_LOW if left[card]), HERO)
                self.points = fixed + weight * total
                self.tower = tuple(spare if card is None else card for card in tower)


def _highest(left: list[int], places: int) -> int:
    """The sum of the highest cards that would fill so many places."""
    at_least_this_rank = accumulate(left[rank] for rank in reversed(RANKS))
    return sum(min(cards, places) for cards in at_least_this_rank)


def _fill(tower: list[int | None], free: list[int], left: list[int], total: int) -> bool:
    """Put cards worth `total` or more in the free places, last place first, so that none burns."""
    if _highest(left, len(free)) < total:
        return False
    if not free:
        return True
    place = free[-1]
    touching = [tower[other] for other in _TOUCHING[place]]
    for card in sorted(_HIGH_TO_LOW, key=lambda card: -left[card] if card else 0):
        if left[card] and (card == HERO or card not in touching):
            tower[place] = card
            left[card] -= 1
            if _fill(tower, free[:-1], left, total - card):
                return True
            left[card] += 1
    tower[place] = None
    return False
