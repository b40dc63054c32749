"""The odds of a player's next row."""

from fractions import Fraction
from typing import Annotated, TypedDict

from msgspec import Meta

from service.domain.odds.next_row import next_row_odds
from service.domain.player.play import check_hand_exists
from service.domain.player.refusals import HandEnded
from service.http.auth import READS_PLAYER
from service.http.calls import read_player, showing_player
from service.http.routing import Call, Routes
from service.refusals import Forbidden
from service.views.shapes import fields_of, shaped

routes = Routes("Odds")
Chance = Annotated[float, Meta(ge=0, le=1)]


class OddsNotShown(Forbidden):
    """The hand's table has its odds switched off."""


class ExactOdds(TypedDict):
    """The same chances as fractions in lowest terms, such as "61/420"."""

    stands: str
    spends_gate: str
    falls: str


class Odds(TypedDict):
    row: int
    stands: Annotated[Chance, Meta(description="The row stands without the Gate.")]
    spends_gate: Annotated[Chance, Meta(description="The Gate is spent, and saves the row.")]
    falls: Annotated[Chance, Meta(description="Misfortune, whether or not the Gate was tried.")]
    exact: ExactOdds


@routes.add("GET /v1/players/{id}/hands/{n}/odds", allow=READS_PLAYER)
def get_odds(call: Call, player_id: str, number: int) -> Odds:
    """The exact chances of an open hand's next row, from the cards that the player has seen."""
    player = read_player(call, player_id)
    check_hand_exists(player, number)
    with showing_player(call, player_id):
        if (hand := player.open_hand) is None or hand.number != number:
            raise HandEnded(f"Hand {number} has ended, so it has no next row.")
    if not call.casino.house.current().table(hand.bet.table).show_odds:
        raise OddsNotShown(f"The table {hand.bet.table} does not show odds.")
    odds = next_row_odds(hand.bet.terms, hand.rows)
    chances = {fate: Fraction(getattr(odds, fate), odds.deals) for fate in fields_of(ExactOdds)}
    exact = {fate: f"{c.numerator}/{c.denominator}" for fate, c in chances.items()}
    rounded = {fate: float(chance) for fate, chance in chances.items()}
    return shaped(Odds, rounded, row=hand.rows[-1].row + 1, exact=exact)
