"""Exact answers, by dealing every possible row through the real engine."""

from collections import Counter
from math import perm

from service.domain.game.tower import ending, next_row, spent_gate


def draws(unseen, wanted):
    """Every sequence of `wanted` cards, with the number of ways to draw it."""
    if not wanted:
        yield (), 1
        return
    for cards, ways in draws(unseen, wanted - 1):
        for card, held in unseen.items():
            if held > cards.count(card):
                yield (*cards, card), ways * (held - cards.count(card))


def without(unseen, cards):
    return {card: held - cards.count(card) for card, held in unseen.items()}


def best_points(terms, deck):
    """What a best player averages, by backward induction over all that a player can know."""
    solved = {}

    def worth(rows, cards, unseen):
        if ending(rows):
            return rows[-1].points
        banked = sum(row.points for row in rows) if spent_gate(rows) is None else None
        state = (rows[-1].cards, rows[-1].points, rows[-1].multiplier, banked, *unseen.values())
        if state not in solved:
            solved[state] = max(rows[-1].points, dealing(rows, cards, unseen))
        return solved[state]

    def dealing(rows, cards, unseen):
        width, total = len(rows) + 2, 0
        for dealt, ways in draws(unseen, width):
            total += ways * after(rows, cards + dealt, without(unseen, dealt))
        return total / perm(sum(unseen.values()), width)

    def after(rows, cards, unseen):
        row = next_row(terms, 1, rows, (0, *cards))
        if spent_gate(rows) is not None or (row.gate_at is None and not ending([*rows, row])):
            return worth([*rows, row], cards, unseen)
        total = 0
        for gate, held in draws(unseen, 1):
            row = next_row(terms, 1, rows, gate + cards)
            total += held * worth([*rows, row], cards, without(unseen, gate))
        return total / sum(unseen.values())

    return dealing([], (), Counter(deck))
