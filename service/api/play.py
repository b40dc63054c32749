"""At the table: buy in, bet, deal, cash out and leave."""

from msgspec import convert

from schemas import requests
from service.domain.player import commands
from service.http.auth import PLAYS
from service.http.calls import Result, answer, execute, run, showing_player
from service.http.routing import Call, Routes

routes = Routes("Play", allow=PLAYS)


@routes.add("POST /v1/players/{id}/buy-ins", body=requests.BuyInRequest, status=201)
def buy_in(call: Call, player_id: str) -> Result:
    """Move gold from the purse to a stack at one table, or top that stack up."""
    return execute(call, player_id, commands.BuyIn(**call.body))


@routes.add("POST /v1/players/{id}/hands", body=requests.BetRequest, status=201)
def bet(call: Call, player_id: str) -> Result:
    """Bet on the `commitment` last shown, with a fresh `client_seed`. Row 2 is dealt at once.

    A seamless player also names the `table`, and the stake is taken from their wallet. A bet that
    fails there is a 409 with `failed_bet`, and `player` then has a new commitment.

    With `cash_out_at` the server deals on until a standing row reaches its `row` or its `payout`,
    and cashes out there, unless the hand ends first. The answer has the settled hand.
    """
    casino, caller = call.casino, call.caller
    session = caller.claims.session if caller.claims else None
    minutes = session.reality_check_minutes if session else None
    launched = {"session": caller.session, "reality_check_minutes": minutes}
    asked = convert(call.body | launched, commands.Bet)
    with showing_player(call, player_id):
        placed = casino.bets.place(player_id, asked, caller.actor, call.key, caller.admit)
    return answer(call, casino.settlement.pay_out(placed))


@routes.add("POST /v1/players/{id}/hands/{n}/deal", body=requests.RowRequest)
def deal(call: Call, player_id: str, number: int) -> Result:
    """Deal the row `row`."""
    return _move(call, player_id, commands.Deal(number, **call.body))


@routes.add("POST /v1/players/{id}/hands/{n}/cash-out", body=requests.RowRequest)
def cash_out(call: Call, player_id: str, number: int) -> Result:
    """Take the payout of the row `row`."""
    return _move(call, player_id, commands.CashOut(number, **call.body))


@routes.add("POST /v1/players/{id}/leave")
def leave(call: Call, player_id: str) -> Result:
    """Take the stack back into the purse."""
    return execute(call, player_id, commands.Leave())


def _move(call: Call, player_id: str, move: commands.Deal | commands.CashOut) -> Result:
    return answer(call, call.casino.settlement.pay_out(run(call, player_id, move)))
