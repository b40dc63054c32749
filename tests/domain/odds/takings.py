"""What a bot with the seed key wins before its alarm: `python -m tests.domain.odds.takings`.

It plays at ruby. Each account stops at its first alarm, as if workers took no time to suspend it.
"""

from itertools import count
from statistics import median

from service.domain.game.shuffle import shuffle
from service.domain.game.tower import build
from service.domain.odds.control_limit import Volume
from service.domain.odds.luck import Luck, observe
from service.domain.odds.luck_report import read
from tests.domain.given import RUBY
from tests.domain.odds.bots import dodger, seed_picker, server_seed

ACCOUNTS, STAKE, CEILING = 100, 15, 1


def tower_picker(terms, seed, number):
    """Tries 100 client seeds, and plays the best tower to its best row."""
    towers = [build(terms, STAKE, shuffle(terms, seed, str(tried), number)) for tried in range(100)]
    stops = (tower[:rows] for tower in towers for rows in range(1, len(tower) + 1))
    return max(stops, key=lambda rows: rows[-1].payout)


def payouts_until_stopped(bot, account):
    luck, alarms, numbers = Luck(), {}, count(1)
    while all(test.is_bad_luck for test in alarms):
        rows = bot(RUBY.terms, server_seed(account, number := next(numbers)), number)
        luck, alarms = observe(luck, RUBY.terms, rows)
        yield rows[-1].payout


def won(payouts):
    return sum(payouts) / STAKE - len(payouts)


def until_the_tables_alarm(accounts):
    """The payouts of accounts that play in turn, if they are all the table's players."""
    in_turn = [each[n] for n in range(max(map(len, accounts))) for each in accounts if each[n:]]
    volume = Volume()
    for payout in in_turn:
        volume += Volume.of_hand(STAKE, payout, "")
        if read(volume, CEILING).above_limit:
            break
    return in_turn[: volume.hands]


def main():
    for bot in (dodger, seed_picker, tower_picker):
        accounts = [list(payouts_until_stopped(bot, account)) for account in range(ACCOUNTS)]
        noticed = until_the_tables_alarm(accounts)
        print(
            f"{bot.__name__}: one account plays a median of {median(map(len, accounts)):.0f} hands"
            f" and wins {median(map(won, accounts)):,.0f} stakes. {ACCOUNTS} win"
            f" {sum(map(won, accounts)):,.0f}, and {won(noticed):,.0f} before the table's alarm."
        )


if __name__ == "__main__":
    main()
