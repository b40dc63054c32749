"""Whether a hand that was voided, or a bet that failed, would have won.

How the player would have gone on is unknown, so the tower itself is judged: dealt on to its end, it
is a *winner* by one of the measures in MARKS if it pays more than the player got back. The chance
of that is found by dealing rival towers from the same cards face up, with the rest shuffled afresh.
Unless the house chose the hand for its hidden cards, the real tower is as likely to be any one of
them.
"""

from collections.abc import Sequence
from math import exp, expm1, log1p

from msgspec import Struct

from service.domain.events.player import Wager
from service.domain.game.cards import Cards, fresh_deck
from service.domain.game.shuffle import draw, words
from service.domain.game.tower import FIRST_ROW, LAST_ROW, TOWER_CARDS, Row, build, spent_gate
from service.domain.player.state import cards_of

TOWERS = 16
_LARGE_WIN = 3
_ROWS = range(FIRST_ROW, LAST_ROW + 1)
MARKS = (
    "would have paid more at some row",
    f"would have paid over {_LARGE_WIN} times as much at some row",
    *(f"would have paid more at row {row}" for row in _ROWS),
)
_BOLDNESS = [2.0**-step for step in range(-2, 8)]
LEAST_PROBABILITY = 1e-300


class Trials(Struct, frozen=True, array_like=True):
    """Of `count` trials, `hits` came about. `expected` is the sum of their chances.

    They are tested for more hits than those chances allow. The test needs only these sums, so
    shards can be counted apart, and it holds at every moment at once.
    """

    count: int = 0
    hits: int = 0
    expected: float = 0

    def __add__(self, other: "Trials") -> "Trials":
        return Trials(
            self.count + other.count, self.hits + other.hits, self.expected + other.expected
        )

    @property
    def probability(self) -> float:
        """A bound on the chance of ever seeing so large an excess.

        For each b, exp(b hits) / (1 + mean chance (e^b - 1))^count is at most a martingale, because
        the logarithm is concave. Ville's inequality applies to each, and their chances add up.
        """
        if self.hits <= self.expected:
            return 1
        chance = self.expected / self.count
        evidence = max(b * self.hits - self.count * log1p(chance * expm1(b)) for b in _BOLDNESS)
        return min(max(len(_BOLDNESS) * exp(-max(evidence, 0)), LEAST_PROBABILITY), 1)


def weigh(bet: Wager, server_seed: str, shown: Sequence[Row], refund: int) -> tuple[Trials, ...]:
    """A trial for each of the MARKS. `shown` are the rows that the player had seen."""
    towers = [cards_of(bet, server_seed), *_rivals(bet, server_seed, shown)]
    won = [_wins(build(bet.terms, bet.stake, deck)[len(shown) :], refund) for deck in towers]
    return tuple(Trials(int(any(m)), int(m[0]), sum(m) / TOWERS) for m in zip(*won, strict=True))


def _rivals(bet: Wager, server_seed: str, shown: Sequence[Row]) -> list[Cards]:
    gate, dealt = spent_gate(shown), tuple(card for row in shown for card in row.dealt)
    spent = () if gate is None else (gate,)
    unseen = fresh_deck(bet.copies, bet.heroes)
    for card in (*spent, *dealt):
        unseen.remove(card)
    stream = words(f"{server_seed} rivals", bet.client_seed, bet.hand)
    wanted = TOWER_CARDS - len(dealt) - len(spent)
    hidden = [spent + draw(unseen.copy(), stream, wanted) for _ in range(TOWERS - 1)]
    return [cards[:1] + dealt + cards[1:] for cards in hidden]


def _wins(unplayed: Sequence[Row], refund: int) -> tuple[bool, ...]:
    paid = {row.row: row.payout for row in unplayed}
    best = max(paid.values(), default=0)
    at_rows = (paid.get(row, 0) > refund for row in _ROWS)
    return best > refund, best > _LARGE_WIN * refund, *at_rows
