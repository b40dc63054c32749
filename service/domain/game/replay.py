"""A whole tower, as it would stand if the player never cashed out."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct, convert

from service.domain.game.cards import Cards, fresh_deck, write_cards
from service.domain.game.shuffle import commitment_to, shuffle
from service.domain.game.tower import Outcome, Row, Terms, build, ending
from service.refusals import InvalidValue


class ImpossibleCards(InvalidValue):
    """The deck does not hold these cards."""


class Replay(Struct, frozen=True):
    """A replayed tower. Its `outcome` is None if the cards ran out before it ended."""

    commitment: str | None
    gate: int
    rows: tuple[Row, ...]
    outcome: Outcome | None


def replay_seeds(
    terms: Terms, stake: int, server_seed: str, client_seed: str, nonce: int
) -> Replay:
    deck = shuffle(terms, server_seed, client_seed, nonce)
    return _replay(terms, stake, deck, commitment_to(server_seed))


def replay_cards(terms: Terms, stake: int, cards: Cards) -> Replay:
    if surplus := Counter(cards) - Counter(fresh_deck(terms.copies, terms.heroes)):
        raise ImpossibleCards(
            f"The cards hold more of {write_cards(surplus)} than a deck of"
            f" {terms.copies} copies and {terms.heroes} Heroes."
        )
    return _replay(terms, stake, cards, None)


def replay_request(asked: Mapping[str, Any], terms_of: Callable[[str], Terms]) -> Replay:
    """Answer a checked ReplayRequest. Without a stake, payouts equal points."""
    terms = terms_of(asked["table"]) if "table" in asked else convert(asked, Terms)
    stake = asked.get("stake", terms.par)
    if "cards" in asked:
        return replay_cards(terms, stake, tuple(asked["cards"]))
    return replay_seeds(terms, stake, asked["server_seed"], asked["client_seed"], asked["nonce"])


def _replay(terms: Terms, stake: int, deck: Cards, commitment: str | None) -> Replay:
    rows = build(terms, stake, deck)
    return Replay(commitment, deck[0], rows, ending(rows))
