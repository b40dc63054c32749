"""Towers for the randomness tests: from the real shuffle, and from one that is wrong on purpose."""

import hashlib
from collections.abc import Callable

from service.game.cards import Cards, fresh_deck
from service.game.shuffle import shuffle, words
from service.game.tower import TOWER_CARDS, Terms
from service.odds.randomness import Tally, tally

Shuffle = Callable[[Terms, str, str, int], Cards]


def biased_shuffle(terms: Terms, server_seed: str, client_seed: str, nonce: int) -> Cards:
    """A common mistake: a remainder of too few random bits, which slightly favours low cards."""
    deck, stream = fresh_deck(terms.copies, terms.heroes), words(server_seed, client_seed, nonce)
    return tuple(deck.pop(next(stream) % 1024 % len(deck)) for _ in range(TOWER_CARDS))


def tally_shuffles(terms: Terms, seed: int, nonces: range, deal: Shuffle = shuffle) -> Tally:
    """As in play, every hand has a new server seed. The client seed never helps by changing."""
    return tally([deal(terms, _server_seed(seed, nonce), "randomness", nonce) for nonce in nonces])


def _server_seed(seed: int, nonce: int) -> str:
    return hashlib.sha256(f"{seed}:{nonce}".encode()).hexdigest()
