"""A hand as the API shows it. The Gate and the seed appear only once the log has revealed them."""

from datetime import timedelta
from typing import Literal, TypedDict

from service.clock import Instant, later
from service.domain.game.tower import Outcome, Row, Rules, spent_gate
from service.domain.player.state import Hand, cards_of
from service.projections.verifier.projection import Verification
from service.views.shapes import Card, InMarket


class Terms(TypedDict):
    rules: Rules
    copies: int
    heroes: int
    par: int


class Fairness(TypedDict):
    commitment: str
    client_seed: str
    nonce: int
    server_seed: str | None


class HandView(Terms, InMarket):
    player: str
    number: int
    table: str
    stake: int
    status: Literal["open", "settled"]
    rows: tuple[Row, ...]
    outcome: Outcome | None
    payout: int | None
    gate: Card | None
    started_at: Instant
    settled_at: Instant | None
    expires_at: Instant | None
    ended_by: str | None
    stack_before: int
    stack_after: int | None
    debit: str | None
    free: str | None
    fairness: Fairness
    verification: Verification
    seqs: tuple[int, ...]


def hand_view(
    player_id: str, market: InMarket, hand: Hand, verification: Verification, idle_seconds: float
) -> HandView:
    bet, settled = hand.bet, hand.settled
    return {
        "player": player_id,
        **market,
        "number": bet.hand,
        "table": bet.table,
        "rules": bet.rules,
        "copies": bet.copies,
        "heroes": bet.heroes,
        "par": bet.par,
        "stake": bet.stake,
        "status": "settled" if settled else "open",
        "rows": hand.rows,
        "outcome": settled.outcome if settled else None,
        "payout": settled.payout if settled else None,
        "gate": _gate(hand),
        "started_at": hand.started_at,
        "settled_at": hand.at if settled else None,
        "expires_at": None if settled else later(hand.at, timedelta(seconds=idle_seconds)),
        "ended_by": hand.actor if settled else None,
        "stack_before": hand.stack_before,
        "stack_after": hand.stack_after if settled else None,
        "debit": bet.debit,
        "free": bet.free,
        "fairness": {
            "commitment": hand.commitment,
            "client_seed": bet.client_seed,
            "nonce": bet.hand,
            "server_seed": settled.server_seed if settled else None,
        },
        "verification": verification,
        "seqs": hand.seqs,
    }


def _gate(hand: Hand) -> int | None:
    gate = spent_gate(hand.rows)
    if gate is None and hand.settled and hand.settled.server_seed:
        return cards_of(hand.bet, hand.settled.server_seed, 1)[0]
    return gate
