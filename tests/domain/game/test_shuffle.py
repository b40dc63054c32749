import hmac
from itertools import islice

import pytest

from service.domain.game.shuffle import commitment_to, draw, shuffle, words
from service.domain.game.tower import Rules, Terms
from tests.notation import read_cards
from tests.vectors import load_vectors

SEED = "0123456789abcdef" * 4


@pytest.mark.parametrize(
    ("client_seed", "nonce", "copies", "cards"),
    [
        ("lucky", 1, 10, "H/44/517/3463/77622/24512H/H26753H/34175532"),
        ("héros:7", 3, 9, "1/75/714/27H6/43224/337114/7426656/35133751"),
    ],
)
def test_worked_shuffles(client_seed, nonce, copies, cards):
    assert shuffle(Terms(Rules.CLASSIC, copies), SEED, client_seed, nonce) == read_cards(cards)


def test_the_draw_reproduces_real_bets_at_other_casinos():
    vectors = load_vectors("shuffle.json")["vectors"]
    assert vectors
    for bet in vectors:
        stream = words(bet["server_seed"], bet["client_seed"], bet["nonce"])
        drawn = list(draw(list(range(bet["pool"])), stream, len(bet["drawn"])))
        assert (sorted(drawn) if bet["sorted"] else drawn) == bet["drawn"]
        assert bet["commitment"] in (None, commitment_to(bet["server_seed"]))


@pytest.mark.parametrize("key", ["", "short", SEED, SEED + "é"])
def test_the_words_are_those_of_the_standard_librarys_hmac(key):
    blocks = [hmac.digest(key.encode(), f"é%d:7:{n}".encode(), "sha256") for n in range(11)]
    stream = islice(words(key, "é%d", 7), 88)
    assert b"".join(word.to_bytes(4) for word in stream) == b"".join(blocks)


def test_a_word_that_would_bias_the_draw_is_discarded():
    # 2**32 mod 7 is 4, so words whose product with 7 leaves 0 to 3 are discarded, and 4 is kept.
    leaving = [remainder * pow(7, -1, 2**32) % 2**32 for remainder in range(5)]
    stream = iter([*leaving, 99])
    assert draw(list(range(7)), stream, 1) == (leaving[4] * 7 >> 32,)
    assert list(stream) == [99]
