"""Bots that play through the real shuffle and engine, honestly or with the server seed in hand."""

import hashlib
from itertools import count

from service.domain.game.shuffle import shuffle
from service.domain.game.tower import FIRST_ROW, LAST_ROW, build, ending, spent_gate
from service.domain.odds.next_row import next_row_odds

CLIENT_SEED = "honest"


def _to_row(last):
    return lambda terms, rows: rows[-1].row < last


def _while_safe(terms, rows):
    odds = next_row_odds(terms, rows)
    return odds.falls < 0.3 * odds.deals


# Each says whether to deal, from the rows so far.
STRATEGIES = {f"to row {row}": _to_row(row) for row in range(FIRST_ROW, LAST_ROW + 1)} | {
    "until the stake is back": lambda terms, rows: rows[-1].points < terms.par,
    "until the Gate is spent": lambda terms, rows: spent_gate(rows) is None,
    "while the odds are good": _while_safe,
    "on a whim": lambda terms, rows: hash(rows[-1].dealt) % 3 > 0,
}


def server_seed(player, number):
    return hashlib.sha256(f"{player} {number}".encode()).hexdigest()


def play(terms, tower, deals):
    rows = tower[:1]
    while not ending(rows) and deals(terms, rows):
        rows = tower[: len(rows) + 1]
    return rows


def honest(terms, seed, number, deals, stake=15):
    return play(terms, build(terms, stake, shuffle(terms, seed, CLIENT_SEED, number)), deals)


def dodger(terms, seed, number, deals=STRATEGIES["to row 8"]):
    """Cashes out before every fall."""
    rows = honest(terms, seed, number, deals)
    return rows[:-1] if rows[-1].fell else rows


def ground(terms, seed, number, wanted):
    """Deals to row 3, at a house that tries server seeds until the rows are as `wanted`."""
    tries = (server_seed(seed, attempt) for attempt in count())
    towers = (build(terms, 15, shuffle(terms, each, CLIENT_SEED, number, 6)) for each in tries)
    return next(filter(wanted, towers))


def client_seed_for(row_2, terms, seed, number):
    tries = map(str, count())
    return next(tried for tried in tries if shuffle(terms, seed, tried, number, 3)[1:] == row_2)


def seed_picker(terms, seed, number, row_2=(7, 7)):
    """Picks its client seed for the sake of row 2, and never deals."""
    client_seed = client_seed_for(row_2, terms, seed, number)
    return build(terms, 15, shuffle(terms, seed, client_seed, number, 3))


def seed_for_row_2(account, cards):
    terms = account.world.casino.house.current().table("ruby").terms
    return client_seed_for(cards, terms, account.server_seed(), account.now["hands_played"] + 1)


def pick_sevens(account, hands):
    for _ in range(hands):
        account.play(stop_at=2, client_seed=seed_for_row_2(account, (7, 7)))
