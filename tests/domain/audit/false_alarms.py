"""Measure how often fair play raises a concern: `python -m tests.domain.audit.false_alarms [N]`.

One in a million is too rare to count, so each test is also read at looser levels, where its bound
can be seen to hold. N players play 200 hands each, and N / 4 groups have 40 hands interrupted.
Every test is read after every hand.
"""

import sys
from itertools import cycle

from service.domain.audit.conduct.winners import MARKS, Trials, weigh
from service.domain.game.tower import ending
from service.domain.odds.alarms import FALSE_ALARM_CHANCE
from service.domain.odds.luck import Luck, observe
from service.domain.odds.scores import GAMBLERS
from service.store.files.table_file import shipped_tables
from tests.domain.given import bet_on
from tests.domain.odds.bots import CLIENT_SEED, STRATEGIES, honest, server_seed

LEVELS = (0.5, 0.1, 0.01, FALSE_ALARM_CHANCE)
HANDS, INTERRUPTED = 200, 40


def luck_of(player, terms, deals):
    """The least probability that each side ever showed, for the money put in by the end."""
    luck, most = Luck(), [0] * len(GAMBLERS)
    for number in range(1, HANDS + 1):
        luck, _ = observe(luck, terms, honest(terms, server_seed(player, number), number, deals))
        most = list(map(max, most, luck.wealth))
    put_in = len(GAMBLERS) / 2 * HANDS / (HANDS + 1000)
    return put_in / max(most[: len(most) // 2]), put_in / max(most[len(most) // 2 :])


def winners_of(group, terms, deals):
    """Odd groups are failed bets. Even ones are voids, wherever the player stood."""
    totals, least = [Trials()] * len(MARKS), 1
    for number in range(1, INTERRUPTED + 1):
        seed = server_seed(f"group {group}", number)
        shown = () if group % 2 else honest(terms, seed, number, deals)
        if not (shown and ending(shown)):
            bet = bet_on(terms, number, CLIENT_SEED)
            refund = max(15, shown[-1].payout if shown else 0)
            totals = list(map(Trials.__add__, totals, weigh(bet, seed, shown, refund)))
            least = min(least, *(len(MARKS) * each.probability for each in totals))
    return least


def main(players=2000):
    games = zip(cycle(table.terms for table in shipped_tables()), cycle(STRATEGIES.values()))
    good, bad = zip(*(luck_of(n, *next(games)) for n in range(players)), strict=True)
    winners = [winners_of(group, *next(games)) for group in range(players // 4)]
    exceeded = False
    for name, found in (("good luck", good), ("bad luck", bad), ("winners", winners)):
        counts = {level: sum(each <= level for each in found) for level in LEVELS}
        print(
            f"{name:10} of {len(found):,}:", ", ".join(f"{n} at {p:g}" for p, n in counts.items())
        )
        exceeded |= any(n > level * len(found) for level, n in counts.items())
    return int(exceeded)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
