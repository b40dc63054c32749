"""Whether a hand that was cashed out or voided, or a bet that failed, would have won.

How the player would have gone on is unknown, so the tower itself is judged: dealt on to its end, it
meets some of the MARKS. The chance of that is found by dealing rival towers from the same cards
face up, with the rest shuffled afresh. Unless somebody chose the hand for its hidden cards, the
real tower is as likely to be any one of them. So too many losers tell as much as too many winners.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from random import Random

from service.domain.events.player import Wager
from service.domain.game.cards import fresh_deck
from service.domain.game.tower import FIRST_ROW, LAST_ROW, Row, build, next_row, spent_gate
from service.domain.player.state import cards_of

TOWERS = 16
_STAKES_GAINED = (0, 0.5, 1, 2, 4)
_ROWS = range(FIRST_ROW + 1, LAST_ROW + 1)
MARKS = (
    *(f"would have gained over {times}x the stake" for times in _STAKES_GAINED),
    *(f"would not have gained over {times}x the stake" for times in _STAKES_GAINED),
    *(f"would have paid more at row {row}" for row in _ROWS),
)
_EVENTS_WEIGHED_IN_FULL = 10_000
_LEAST_SHARE = 1 / 64

Outcomes = dict[str, tuple[bool, float]]
"""For each mark, whether it was met, and the chance of that in fair play."""


def weigh(bet: Wager, server_seed: str, shown: Sequence[Row], refund: int) -> Outcomes:
    """Which marks the tower would have met, beyond the rows `shown` and the `refund` paid."""
    real = build(bet.terms, bet.stake, cards_of(bet, server_seed))
    payouts = [
        [row.payout for row in tower[len(shown) :]]
        for tower in (real, *_rivals(bet, server_seed, shown))
    ]
    gains = [max(paid, default=0) - refund for paid in payouts]
    by_row = dict(enumerate(zip_longest(*payouts, fillvalue=0), FIRST_ROW + len(shown)))
    gained = [_over(stakes * bet.stake, gains) for stakes in _STAKES_GAINED]
    not_gained = [(not hit, 1 - chance) for hit, chance in gained]
    paid_more = [_over(refund, by_row.get(row, [0])) for row in _ROWS]
    return dict(zip(MARKS, gained + not_gained + paid_more, strict=True))


def sampled_share(events: int) -> float:
    """The share of players' own cash-outs to weigh, once a log has about so many `events`.

    Weighing a hand takes several times as long as all its other checks, so the share falls.
    """
    return max((_EVENTS_WEIGHED_IN_FULL / events) ** 2, _LEAST_SHARE)


def _over(limit: float, amounts: Sequence[int]) -> tuple[bool, float]:
    """Whether the first amount, the real tower's, is over the limit; and the share that are."""
    return amounts[0] > limit, (len(amounts) - bisect_right(sorted(amounts), limit)) / TOWERS


def _rivals(bet: Wager, server_seed: str, shown: Sequence[Row]) -> Iterator[list[Row]]:
    gate, dealt = spent_gate(shown), tuple(card for row in shown for card in row.dealt)
    spent = () if gate is None else (gate,)
    terms, unseen = bet.terms, fresh_deck(bet.copies, bet.heroes)
    for card in (*spent, *dealt):
        unseen.remove(card)
    # The seeds fix the rivals, so that every auditor finds the same evidence.
    uniform = Random(f"{server_seed} {bet.client_seed} {bet.hand}").random
    for _ in range(TOWERS - 1):
        rows, pool = list(shown), unseen.copy()
        deck = [pool.pop(int(uniform() * len(pool))) if gate is None else gate, *dealt]
        for number in range(FIRST_ROW + len(shown), LAST_ROW + 1):
            for left in range(len(pool), len(pool) - number, -1):
                deck.append(pool.pop(int(uniform() * left)))
            rows.append(row := next_row(terms, bet.stake, rows, tuple(deck)))
            if row.fell:
                break
        yield rows
