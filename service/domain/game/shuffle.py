"""The provably fair shuffle: two seeds and a nonce fix every card, and every order is as likely."""

import hmac
import struct
from collections.abc import Iterator
from hashlib import sha256
from itertools import count

from service.domain.game.cards import Cards, fresh_deck
from service.domain.game.tower import TOWER_CARDS, Terms

_WORD = 1 << 32
_LOW_BITS = _WORD - 1
_KEY_BYTES = 64
_INNER_PAD = bytes(byte ^ 0x36 for byte in range(256))
_OUTER_PAD = bytes(byte ^ 0x5C for byte in range(256))
_words_of_block = struct.Struct(">8I").unpack


def commitment_to(server_seed: str) -> str:
    return sha256(server_seed.encode()).hexdigest()


def hmac_sha256(key: bytes, message: str) -> bytes:
    # `hmac.digest` would hand the interpreter to another thread, which costs more than the hash.
    return hmac.HMAC(key, message.encode(), "sha256").digest()


def words(server_seed: str, client_seed: str, nonce: int) -> Iterator[int]:
    """The endless stream of 32-bit words that the seeds stand for.

    The HMAC of RFC 2104 is spelled out: `hmac` takes three times as long, for each hand verified.
    """
    key = server_seed.encode()
    key = (key if len(key) <= _KEY_BYTES else sha256(key).digest()).ljust(_KEY_BYTES, b"\0")
    inner = key.translate(_INNER_PAD) + f"{client_seed}:{nonce}:".encode()
    outer = key.translate(_OUTER_PAD)
    for block in count():
        yield from _words_of_block(sha256(outer + sha256(inner + b"%d" % block).digest()).digest())


def draw(pool: list[int], stream: Iterator[int], wanted: int) -> Cards:
    """Remove `wanted` items from `pool`, each chosen uniformly by Lemire's method."""
    drawn, left = [], len(pool)
    rest = left - wanted
    for word in stream if wanted else ():
        scaled = word * left
        if (low := scaled & _LOW_BITS) >= left or low >= _WORD % left:
            drawn.append(pool.pop(scaled >> 32))
            if (left := left - 1) == rest:
                break
    return tuple(drawn)


def shuffle(
    terms: Terms, server_seed: str, client_seed: str, nonce: int, wanted: int = TOWER_CARDS
) -> Cards:
    """The first `wanted` cards of a hand in deal order, the Gate first."""
    deck = fresh_deck(terms.copies, terms.heroes)
    return draw(deck, words(server_seed, client_seed, nonce), wanted)
