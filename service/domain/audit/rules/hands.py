"""Deal a settled hand again from its revealed seed, and compare."""

import re
from contextlib import suppress

from msgspec.structs import asdict

from service.domain.audit.faults import FaultKind, Objection
from service.domain.events.player import HandSettled
from service.domain.game.cards import HERO, RANKS, Cards, write_cards
from service.domain.game.replay import ImpossibleCards, replay_cards
from service.domain.game.shuffle import commitment_to
from service.domain.game.tower import Outcome, Row, build, cards_through, ending, spent_gate
from service.domain.money import Money
from service.domain.player.play import void_payout
from service.domain.player.state import Hand, cards_of

# HMAC pads its key with zero bytes, so texts of other lengths could be one seed under two names.
_is_seed = re.compile("[0-9a-f]{64}").fullmatch


def check_settlement(hand: Hand, settled: HandSettled, money: Money) -> None:
    """Object to the first thing that differs: the seed, a card, a score or the payout."""
    bet, server_seed = hand.bet, settled.server_seed
    if server_seed is None:
        rows = _rows_on_record(hand)
    else:
        check_seed(server_seed, hand.commitment)
        deck = cards_of(bet, server_seed, cards_through(len(hand.rows) + 1))
        rows = build(bet.terms, bet.stake, deck)
    void = settled.outcome is Outcome.VOID
    if rows != hand.rows:
        excess = settled.payout - max(rows[-1].payout, bet.stake if void else 0)
        source = "the seeds" if server_seed else "the rules"
        raise Objection(*_difference(hand.rows, rows, source, money), excess)
    if void:
        outcome, owed = Outcome.VOID, void_payout(hand)
    else:
        outcome, owed = ending(rows) or Outcome.CASHED_OUT, rows[-1].payout
    if settled.outcome is not outcome or settled.payout != owed:
        raise Objection(
            FaultKind.WRONG_PAYOUT,
            f"The log has {settled.outcome}, paying {money.words(settled.payout)};"
            f" the cards give {outcome}, paying {money.words(owed)}.",
            settled.payout - owed,
        )


def check_open(hand: Hand, money: Money) -> None:
    """Check an open hand. Its seed is still secret, but some seed must be able to give its rows."""
    if (rows := _rows_on_record(hand)) != hand.rows:
        raise Objection(*_difference(hand.rows, rows, "the rules", money))


def check_seed(server_seed: str, commitment: str) -> None:
    if commitment_to(server_seed) != commitment:
        raise Objection(FaultKind.WRONG_SEED, "The revealed seed does not match the commitment.")
    if not _is_seed(server_seed):
        raise Objection(FaultKind.WRONG_SEED, "The seed is not 64 lower-case hex digits.")


def _rows_on_record(hand: Hand) -> tuple[Row, ...]:
    """The rows that the recorded cards make, if the deck holds them."""
    if any(len(row.dealt) != row.row or len(row.cards) != row.row for row in hand.rows):
        raise Objection(FaultKind.WRONG_CARD, "A row has more or fewer cards than its number.")
    bet, gate = hand.bet, spent_gate(hand.rows)
    dealt: Cards = tuple(card for row in hand.rows for card in row.dealt)
    # A Gate that stayed face down changes no row, so any card that is left will do.
    for each in (HERO, *RANKS) if gate is None else (gate,):
        with suppress(ImpossibleCards):
            return replay_cards(bet.terms, bet.stake, (each, *dealt)).rows
    raise Objection(FaultKind.WRONG_CARD, "The table's deck does not hold the recorded cards.")


def _difference(
    logged_rows: tuple[Row, ...], rows: tuple[Row, ...], source: str, money: Money
) -> tuple[FaultKind, str]:
    pairs = zip(logged_rows, rows, strict=False)
    logged, right = next((pair for pair in pairs if pair[0] != pair[1]), (None, rows[-1]))
    if logged is None:
        return FaultKind.WRONG_CARD, f"The hand goes on after row {right.row}, which fell."
    if (logged.dealt, logged.cards) != (right.dealt, right.cards):
        field = "dealt" if logged.dealt != right.dealt else "cards"
        found, due = (write_cards(getattr(row, field)) for row in (logged, right))
        return FaultKind.WRONG_CARD, f"Row {right.row} has {found}; {source} give {due}."
    field, _ = next(item for item in asdict(right).items() if item not in asdict(logged).items())
    written = money.words if field == "payout" else str
    found, due = (written(getattr(row, field)) for row in (logged, right))
    return FaultKind.WRONG_PAYOUT, f"Row {right.row} has {field} {found}; the rules give {due}."
