"""Towers for the randomness tests: from the shuffle, from a biased one, and from real play."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import islice

from service.domain.game.cards import Cards, fresh_deck
from service.domain.game.shuffle import shuffle, words
from service.domain.game.tower import TOWER_CARDS, Terms, spent_gate
from service.domain.odds.dealt import PlayedHand
from service.domain.odds.randomness import CardCounts, Sample, tally
from service.domain.player.state import cards_of

TOWERS_AT_ONCE = 10_000

Shuffle = Callable[[Terms, str, str, int], Cards]


def biased_shuffle(terms: Terms, server_seed: str, client_seed: str, nonce: int) -> Cards:
    """A common mistake: a remainder of too few random bits, which slightly favours low cards."""
    deck, stream = fresh_deck(terms.copies, terms.heroes), words(server_seed, client_seed, nonce)
    return tuple(deck.pop(next(stream) % 1024 % len(deck)) for _ in range(TOWER_CARDS))


def tally_shuffles(terms: Terms, seed: int, nonces: range, deal: Shuffle = shuffle) -> CardCounts:
    """Count the cards of many shuffles. As in play, every hand has a new server seed.

    The client seed is fixed, so that it adds no randomness of its own.
    """
    return tally([deal(terms, _server_seed(seed, nonce), "randomness", nonce) for nonce in nonces])


def sample_hands(hands: Iterable[PlayedHand]) -> list[Sample]:
    """One sample for each deck in play, of the hands whose seed is revealed."""
    samples, revealed = list[Sample](), (hand for hand in hands if hand.settled.server_seed)
    while some := list(islice(revealed, TOWERS_AT_ONCE)):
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


def _whole_tower(hand: PlayedHand) -> Cards:
    """The cards on record, then those that the seeds held back.

    The cards on record alone would be a biased sample: players stop at high rows, and pairs fall.
    """
    deck, gate = cards_of(hand.bet, hand.settled.server_seed or ""), spent_gate(hand.rows)
    shown = (deck[0] if gate is None else gate, *(card for row in hand.rows for card in row.dealt))
    return shown + deck[len(shown) :]


def _server_seed(seed: int, nonce: int) -> str:
    return hashlib.sha256(f"{seed}:{nonce}".encode()).hexdigest()
