"""The odds of a player's next row, and the luck report."""

from fractions import Fraction

from schemas import odds as schemas
from service.domain.ledger.period import date_of
from service.domain.odds.luck_report import LuckReport
from service.domain.odds.next_row import next_row_odds
from service.domain.player.play import check_hand_exists
from service.domain.player.refusals import HandEnded
from service.domain.player.state import Hand
from service.http.auth import OVERSEERS, READS_PLAYER
from service.http.calls import read_player
from service.http.routing import Call, Routes
from service.http.views import View, player_view
from service.refusals import Forbidden
from service.reports.report import luck_of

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


@routes.add(
    "GET /v1/reports/luck", allow=OVERSEERS, query=schemas.LuckQuery, answer=schemas.LuckReport
)
def get_luck_report(call: Call) -> LuckReport:
    """Each table's return against its ceiling and control limit, and the alarms of seven days."""
    return luck_of(call.casino, call.query.get("to") or date_of(call.casino.clock()))


def _open_hand(call: Call, player_id: str, number: int) -> Hand:
    player = read_player(call, player_id)
    check_hand_exists(player, number)
    if player.open_hand is None or player.open_hand.number != number:
        ended = HandEnded(f"Hand {number} has ended, so it has no next row.")
        ended.context = {"player": player_view(call.casino, player)}
        raise ended
    return player.open_hand
