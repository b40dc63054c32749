"""The provably fair shuffle: two seeds and a nonce fix every card, and every order is as likely."""

import hashlib
import hmac
import struct
from collections.abc import Iterator
from itertools import count

from service.domain.game.cards import Cards, fresh_deck
from service.domain.game.tower import TOWER_CARDS, Terms

_WORD = 1 << 32
_words_of_block = struct.Struct(">8I").unpack


def commitment_to(server_seed: str) -> str:
    return hashlib.sha256(server_seed.encode()).hexdigest()


def hmac_sha256(key: bytes, message: str) -> bytes:
    # `hmac.digest` would hand the interpreter to another thread, which costs more than the hash.
    return hmac.HMAC(key, message.encode(), "sha256").digest()


def words(server_seed: str, client_seed: str, nonce: int) -> Iterator[int]:
    """The endless stream of 32-bit words that the seeds stand for."""
    key = server_seed.encode()
    for block in count():
        yield from _words_of_block(hmac_sha256(key, f"{client_seed}:{nonce}:{block}"))


def draw(pool: list[int], stream: Iterator[int], wanted: int) -> Cards:
    """Remove `wanted` items from `pool`, each chosen uniformly by Lemire's method."""
    drawn = []
    for left in range(len(pool), len(pool) - wanted, -1):
        scaled = next(stream) * left
        while (low := scaled & (_WORD - 1)) < left and low < _WORD % left:
            scaled = next(stream) * left
        drawn.append(pool.pop(scaled >> 32))
    return tuple(drawn)


def shuffle(
    terms: Terms, server_seed: str, client_seed: str, nonce: int, wanted: int = TOWER_CARDS
) -> Cards:
    """The first `wanted` cards of a hand in deal order, the Gate first."""
    deck = fresh_deck(terms.copies, terms.heroes)
    return draw(deck, words(server_seed, client_seed, nonce), wanted)
