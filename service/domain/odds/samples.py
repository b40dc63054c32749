"""Towers for the randomness tests: from the shuffle, from a biased one, and from real play."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from service.domain.events.player import BetPlaced, HandSettled, RowDealt
from service.domain.events.records import legible
from service.domain.game.cards import Cards, fresh_deck
from service.domain.game.shuffle import shuffle, words
from service.domain.game.tower import FIRST_ROW, LAST_ROW, TOWER_CARDS, Row, Terms, spent_gate
from service.domain.odds.randomness import CardCounts, Sample, tally
from service.domain.player.state import cards_of

TOWERS_AT_ONCE = 10_000
_WIDTHS = list(range(FIRST_ROW, LAST_ROW + 1))

Shuffle = Callable[[Terms, str, str, int], Cards]


class RevealedHand(NamedTuple):
    bet: BetPlaced
    rows: Sequence[Row]
    server_seed: str


def biased_shuffle(terms: Terms, server_seed: str, client_seed: str, nonce: int) -> Cards:
    """A common mistake: a remainder of too few random bits, which slightly favours low cards."""
    deck, stream = fresh_deck(terms.copies, terms.heroes), words(server_seed, client_seed, nonce)
    return tuple(deck.pop(next(stream) % 1024 % len(deck)) for _ in range(TOWER_CARDS))


def tally_shuffles(terms: Terms, seed: int, nonces: range, deal: Shuffle = shuffle) -> CardCounts:
    """Count the cards of many shuffles. As in play, every hand has a new server seed.

    The client seed is fixed, so that it adds no randomness of its own.
    """
    return tally([deal(terms, _server_seed(seed, nonce), "randomness", nonce) for nonce in nonces])


def revealed_hands(lines: Iterable[bytes]) -> Iterator[RevealedHand]:
    """The hands whose seed these lines reveal. Damaged ones are left for the verifier to report."""
    open_hands: dict[str, tuple[BetPlaced, list[Row]]] = {}
    for record in filter(None, map(legible, lines)):
        match event := record.data:
            case BetPlaced():
                open_hands[record.history] = event, []
            case RowDealt() if record.history in open_hands:
                open_hands[record.history][1].append(event)
            case HandSettled() if record.history in open_hands:
                bet, rows = open_hands.pop(record.history)
                if event.server_seed and event.hand == bet.hand and _could_be_dealt(bet, rows):
                    yield RevealedHand(bet, rows, event.server_seed)


def sample_hands(hands: Iterable[RevealedHand]) -> list[Sample]:
    """One sample for each deck in play."""
    samples, unread = list[Sample](), iter(hands)
    while some := list(islice(unread, TOWERS_AT_ONCE)):
        towers = defaultdict(list)
        for hand in some:
            towers[hand.bet.copies, hand.bet.heroes].append(_whole_tower(hand))
        samples = merged(samples + [Sample("hands", *deck, tally(towers[deck])) for deck in towers])
    return samples


def merged(samples: Iterable[Sample]) -> list[Sample]:
    """Samples of hands, put together by deck."""
    tallies: dict[tuple[int, int], CardCounts] = defaultdict(CardCounts)
    for sample in samples:
        tallies[sample.copies, sample.heroes] += sample.tally
    return [Sample("hands", *deck, seen) for deck, seen in sorted(tallies.items())]


def _could_be_dealt(bet: BetPlaced, rows: Sequence[Row]) -> bool:
    """Whether the rows are whole and in order, and the bet's deck holds their cards."""
    deck, widths = fresh_deck(bet.copies, bet.heroes), [len(row.dealt) for row in rows]
    if len(deck) < TOWER_CARDS or not rows or widths != _WIDTHS[: len(rows)]:
        return False
    seen = [card for row in rows for card in row.dealt]
    try:
        gate = spent_gate(rows)
    except IndexError:  # it went in at a place that its row lacks
        return False
    return Counter(seen if gate is None else [gate, *seen]) <= Counter(deck)


def _whole_tower(hand: RevealedHand) -> Cards:
    """The cards on record, then those that the seeds held back.

    The cards on record alone would be a biased sample: players stop at high rows, and pairs fall.
    """
    deck, gate = cards_of(hand.bet, hand.server_seed), spent_gate(hand.rows)
    shown = (deck[0] if gate is None else gate, *(card for row in hand.rows for card in row.dealt))
    return shown + deck[len(shown) :]


def _server_seed(seed: int, nonce: int) -> str:
    return hashlib.sha256(f"{seed}:{nonce}".encode()).hexdigest()
