"""Measure the statistical tests: `python -m tests.domain.audit.false_alarms [N]`.

One in a million is too rare to count, so each test is also read at looser levels, where its bound
can be seen to hold. N players play 200 hands each, and N / 4 groups have 40 hands interrupted.
Every test is read after every hand. Then a house cashes out winners until it is at fault.
"""

import sys
from itertools import count, cycle
from statistics import median

from service.domain.audit.conduct.assessment import concern_of, faults_in
from service.domain.audit.conduct.concerns import ConcernKind
from service.domain.audit.conduct.incidents import Incidents, Topic
from service.domain.audit.conduct.trials import Trials, one_trial
from service.domain.audit.conduct.winners import MARKS, weigh
from service.domain.game.shuffle import shuffle
from service.domain.game.tower import build, ending
from service.domain.odds.alarms import FALSE_ALARM_CHANCE
from service.domain.odds.luck import Luck, observe
from service.domain.odds.scores import GAMBLERS
from service.store.files.shipped_tables import shipped_tables
from tests.domain.given import RUBY, bet_on
from tests.domain.odds.bots import CLIENT_SEED, STRATEGIES, honest, play, server_seed

LEVELS = (0.5, 0.1, 0.01, FALSE_ALARM_CHANCE)
HANDS, INTERRUPTED, STAKE = 200, 40, 15
TOPIC = Topic(ConcernKind.CASH_OUTS_ON_WINNERS)


def luck_of(player, terms, deals):
    """The least probability that each side ever showed, for the money put in by the end."""
    luck, most = Luck(), [0] * len(GAMBLERS)
    for number in range(1, HANDS + 1):
        luck, _ = observe(luck, terms, honest(terms, server_seed(player, number), number, deals))
        most = list(map(max, most, luck.wealth))
    put_in = len(GAMBLERS) / 2 * HANDS / (HANDS + 1000)
    return put_in / max(most[: len(most) // 2]), put_in / max(most[len(most) // 2 :])


def winners_of(group, terms, deals):
    """Odd groups are one player's failed bets. Even ones are ended wherever the player stood."""
    totals, suspicions, least = dict.fromkeys(MARKS, Trials()), dict.fromkeys(MARKS, 0), 1
    for number in range(1, INTERRUPTED + 1):
        seed = server_seed(f"group {group}", number)
        shown = () if group % 2 else honest(terms, seed, number, deals)
        if not (shown and ending(shown)):
            bet, refund = bet_on(terms, number, CLIENT_SEED), shown[-1].payout if shown else STAKE
            for mark, outcome in weigh(bet, seed, shown, refund).items():
                one, suspicions[mark] = one_trial(*outcome, suspicions[mark])
                totals[mark] += one
                least = min(least, len(MARKS) * totals[mark].probability)
    return least


def hands_at_row_2(name, wanted):
    """For each wanted hand, its trials, and what row 5 would have added."""
    for number in count(1):
        seed = server_seed(name, number)
        tower = build(RUBY.terms, STAKE, shuffle(RUBY.terms, seed, CLIENT_SEED, number))
        saved = (
            play(RUBY.terms, tower, STRATEGIES["to row 5"])[-1].payout - tower[0].payout
        ) / STAKE
        if wanted(saved):
            outcomes = weigh(
                bet_on(RUBY.terms, number, CLIENT_SEED), seed, tower[:1], tower[0].payout
            )
            trials = {m: Trials(1, hit, p) for m, (hit, p) in outcomes.items() if 0 < p < 1}
            yield Incidents(1, "", trials=trials), saved


def taken_unseen(run, honest_hands):
    """The hands picked and the stakes saved before a concern, and then before a fault.

    The honest hands, among which the picked ones hide, come out just as chance averages.
    The followers are left out, as if no player were picked twice.
    """
    sample = hands_at_row_2("honest", lambda _: True)
    pool = sum((next(sample)[0] for _ in range(200)), Incidents(0, ""))
    scale = honest_hands / pool.count
    even = {m: Trials(t.count * scale, *[t.expected * scale] * 2) for m, t in pool.trials.items()}
    seen, stakes, unconcerned = Incidents(0, "", trials=even), 0, (0, 0)
    picked = hands_at_row_2(f"picked {run}", lambda saved: saved > 2)
    while not any(faults_in({TOPIC: seen})):
        if not concern_of(TOPIC, seen):
            unconcerned = seen.count, stakes
        one, saved = next(picked)
        seen, stakes = seen + one, stakes + saved
    return *unconcerned, seen.count, stakes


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
    for honest_hands in (0, 1000, 10**6 // 64, 100_000):
        figures = map(median, zip(*(taken_unseen(n, honest_hands) for n in range(5)), strict=True))
        text = "{} hands and {:.0f} stakes before a concern, {} and {:.0f} before a fault"
        print(f"among {honest_hands:,} honest hands:", text.format(*figures))
    return int(exceeded)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
