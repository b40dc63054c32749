"""Deal a settled hand again from its revealed seed, and compare."""

from msgspec.structs import asdict

from service.domain.audit.faults import FaultKind, Objection
from service.domain.events.player import HandSettled
from service.domain.game.cards import write_cards
from service.domain.game.shuffle import commitment_to, shuffle
from service.domain.game.tower import Outcome, Row, build, cards_through, ending
from service.domain.player.play import void_payout
from service.domain.player.state import Hand


def check_settlement(hand: Hand, settled: HandSettled) -> None:
    """Object to the first thing that differs: the seed, a card, a score or the payout."""
    if settled.server_seed is not None:
        _check_rows(hand, settled)
    if settled.outcome is Outcome.VOID:
        outcome, owed = Outcome.VOID, void_payout(hand)
    else:
        outcome, owed = ending(hand.rows) or Outcome.CASHED_OUT, hand.rows[-1].payout
    if settled.outcome is not outcome or settled.payout != owed:
        raise Objection(
            FaultKind.WRONG_PAYOUT,
            f"The log has {settled.outcome}, paying {settled.payout};"
            f" the cards give {outcome}, paying {owed}.",
            settled.payout - owed,
        )


def _check_rows(hand: Hand, settled: HandSettled) -> None:
    bet, server_seed = hand.bet, settled.server_seed or ""
    if commitment_to(server_seed) != hand.commitment:
        raise Objection(FaultKind.WRONG_SEED, "The revealed seed does not match the commitment.")
    terms, wanted = bet.terms, cards_through(len(hand.rows) + 1)
    rows = build(terms, bet.stake, shuffle(terms, server_seed, bet.client_seed, bet.hand, wanted))
    if rows != hand.rows:
        owed = max(rows[-1].payout, bet.stake if settled.outcome is Outcome.VOID else 0)
        pairs = zip(hand.rows, rows, strict=False)
        logged, right = next((pair for pair in pairs if pair[0] != pair[1]), (None, rows[-1]))
        raise Objection(*_difference(logged, right), settled.payout - owed)


def _difference(logged: Row | None, right: Row) -> tuple[FaultKind, str]:
    if logged is None:
        return FaultKind.WRONG_CARD, f"The hand goes on after row {right.row}, which fell."
    if (logged.dealt, logged.cards) != (right.dealt, right.cards):
        field = "dealt" if logged.dealt != right.dealt else "cards"
        found, due = (write_cards(getattr(row, field)) for row in (logged, right))
        return FaultKind.WRONG_CARD, f"Row {right.row} has {found}; the seeds give {due}."
    field, value = next(
        item for item in asdict(right).items() if item not in asdict(logged).items()
    )
    return (
        FaultKind.WRONG_PAYOUT,
        f"Row {right.row} has {field} {getattr(logged, field)}; the rules give {value}.",
    )
