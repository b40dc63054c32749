"""Honest bots must raise no alarm: `python -m tests.domain.odds.million_hands [HANDS]`.

Best play gets that many hands, a million by default, and the simple strategies share as many again.
Every player is tested after every hand, and every table after every hundredth.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import numpy as np

from service.domain.game.cards import HERO
from service.domain.game.tower import LAST_ROW, spent_gate
from service.domain.odds.control_limit import Volume
from service.domain.odds.luck import Luck, observe
from service.domain.odds.luck_report import read
from service.domain.odds.par import kernel
from service.domain.odds.par.bracket import learn
from service.domain.odds.par.rule import worth_of_dealing
from service.domain.odds.par.simulator import Simulator
from service.store.files.shipped_tables import shipped_tables
from tests.domain.odds.bots import STRATEGIES, honest, server_seed

BEST = "best play"
CAREERS = (10, 1000, 30_000)  # how many hands a player lasts, in turn


@cache
def best_play(terms):
    deck = kernel.deck_of(terms)
    game = kernel.game_of(terms.rules, deck)
    rule = learn(Simulator(game, deck, seed=0, effort=1), LAST_ROW)

    def deals(terms, rows):
        seen = [spent_gate(rows) or HERO, *(card for row in rows for card in row.dealt)]
        hand, cards = kernel.new_hand(game), np.array(seen, np.int8)
        for _ in rows:
            hand = kernel.deal(game, hand, cards)
        return worth_of_dealing(game, rule, hand) > hand.points

    return deals


def run(table, strategy, hands):
    """The bots double their stake after a loss, which is the hardest case for a control limit."""
    deals = best_play(table.terms) if strategy == BEST else STRATEGIES[strategy]
    volume, luck, players, stake, alarms = Volume(), Luck(), 0, table.min_stake, 0
    for _ in range(hands):
        if luck.hands == CAREERS[players % len(CAREERS)]:
            luck, players = Luck(), players + 1
        seed = server_seed(f"{table.id} {strategy} {players}", luck.hands + 1)
        rows = honest(table.terms, seed, luck.hands + 1, deals, stake)
        luck, raised = observe(luck, table.terms, rows)
        volume += Volume.of_hand(stake, rows[-1].payout, "")
        alarms += len(raised)
        if volume.hands % 100 == 0:
            alarms += read(volume, table.best_return.high).above_limit
        doubles = rows[-1].payout < stake and 2 * stake <= table.max_stake
        stake = 2 * stake if doubles else table.min_stake
    return read(volume, table.best_return.high), alarms


def main(hands=1_000_000):
    tables, started = shipped_tables(), time.monotonic()
    shares = {BEST: hands} | dict.fromkeys(STRATEGIES, -(-hands // len(STRATEGIES)))
    runs = [(t, name, -(-share // len(tables))) for name, share in shares.items() for t in tables]
    played = raised = 0
    with ProcessPoolExecutor() as processes:
        results = processes.map(run, *zip(*runs, strict=True))
        for (table, strategy, _), (reading, alarms) in zip(runs, results, strict=True):
            played, raised = played + reading.hands, raised + alarms
            print(
                f"{table.id:13} {strategy:24} {reading.hands:9,} hands"
                f"  return {reading.actual_return:7.2%}  limit {reading.limit:7.2%}",
                f" {alarms} alarms",
            )
    print(f"{raised} alarms in {played:,} honest hands, {time.monotonic() - started:.0f} s")
    return 1 if raised else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
