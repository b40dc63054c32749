"""The odds of a player's next row."""

from fractions import Fraction

from schemas import odds as schemas
from service.domain.odds.next_row import next_row_odds
from service.domain.player.play import check_hand_exists
from service.domain.player.refusals import HandEnded
from service.domain.player.state import Hand
from service.http.auth import READS_PLAYER
from service.http.calls import read_player
from service.http.routing import Call, Routes
from service.http.views import View, player_view
from service.refusals import Forbidden

routes = Routes("Odds")


class OddsNotShown(Forbidden):
    """The hand's table has its odds switched off."""


@routes.add("GET /v1/players/{id}/hands/{n}/odds", allow=READS_PLAYER, answer=schemas.Odds)
def get_odds(call: Call, player_id: str, number: int) -> View:
    """The exact chances of an open hand's next row, from the cards that the player has seen."""
    hand = _open_hand(call, player_id, number)
    if not call.casino.house.current().table(hand.bet.table).show_odds:
        raise OddsNotShown(f"The table {hand.bet.table} does not show odds.")
    odds = next_row_odds(hand.bet.terms, hand.rows)
    ways = {"stands": odds.stands, "spends_gate": odds.spends_gate, "falls": odds.falls}
    chances = {fate: Fraction(count, odds.deals) for fate, count in ways.items()}
    return {
        "row": hand.rows[-1].row + 1,
        **{fate: float(chance) for fate, chance in chances.items()},
        "exact": {fate: f"{c.numerator}/{c.denominator}" for fate, c in chances.items()},
    }


def _open_hand(call: Call, player_id: str, number: int) -> Hand:
    player = read_player(call, player_id)
    check_hand_exists(player, number)
    if player.open_hand is None or player.open_hand.number != number:
        ended = HandEnded(f"Hand {number} has ended, so it has no next row.")
        ended.context = {"player": player_view(call.casino, player)}
        raise ended
    return player.open_hand
