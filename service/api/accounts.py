"""Accounts, their tokens, and gold in and out."""

from schemas import requests
from service.api.sessions import Token
from service.domain.events import player as events
from service.domain.player import commands
from service.http.auth import ANYONE, OPERATOR, PLAYS, READS_PLAYER
from service.http.calls import Result, answer, execute, read_player
from service.http.routing import Call, Routes, Scoping
from service.log.receipts import Receipt
from service.play.guests import admit_guest
from service.views.players import PlayerView
from service.views.shapes import shaped

routes = Routes("Accounts")


class PlayerWithReceipt(PlayerView):
    receipt: Receipt


class Guest(Result, Token):
    pass


@routes.add(
    "POST /v1/players",
    allow=OPERATOR,
    body=requests.OpenAccountRequest,
    scoping=Scoping.MAIN,
    status=201,
)
def open_account(call: Call) -> Result:
    """Open an account."""
    return execute(call, call.body["id"], commands.OpenAccount())


@routes.add("GET /v1/players/{id}", allow=READS_PLAYER)
def get_player(call: Call, player_id: str) -> PlayerWithReceipt:
    """The player as they stand, with the receipt of their latest event."""
    player, mark = call.casino.players.get(player_id)
    call.caller.admit(player)
    return {**call.casino.views.player(player), "receipt": call.casino.receipt(mark)}


@routes.add("POST /v1/players/{id}/tokens", allow=OPERATOR, status=201)
def issue_token(call: Call, player_id: str) -> Token:
    """Issue a token with which the player plays for themselves."""
    house, player = call.casino.house.current(), read_player(call, player_id)
    return shaped(Token, call.casino.tokens.issue(house, player, call.caller.actor))


@routes.add("DELETE /v1/players/{id}/tokens", allow=OPERATOR, body=requests.OptionalReasonRequest)
def revoke_tokens(call: Call, player_id: str) -> Result:
    """Revoke every token issued to the player so far."""
    reason = call.body.get("reason")
    return execute(call, player_id, events.TokensRevoked(reason))


@routes.add(
    "POST /v1/players/{id}/deposits", allow=OPERATOR, body=requests.TransferRequest, status=201
)
def deposit(call: Call, player_id: str) -> Result:
    """Put gold in the purse. A `reference` is credited once, however often it is sent."""
    return execute(call, player_id, events.Deposited(**call.body))


@routes.add(
    "POST /v1/players/{id}/withdrawals", allow=OPERATOR, body=requests.TransferRequest, status=201
)
def withdraw(call: Call, player_id: str) -> Result:
    """Take gold from the purse. A `reference` is debited once, however often it is sent."""
    return execute(call, player_id, events.Withdrawn(**call.body))


@routes.add("POST /v1/guests", allow=ANYONE, body=requests.GuestRequest, status=201)
def take_guest_account(call: Call) -> Guest:
    """In a demo, take an account with play gold; or get yours back with its expired `token`."""
    casino = call.casino
    guest, token = admit_guest(casino.house.current(), casino.players, casino.tokens, **call.body)
    return {**answer(call, guest), **shaped(Token, token)}


@routes.add("POST /v1/players/{id}/refills", allow=PLAYS, status=201)
def refill(call: Call, player_id: str) -> Result:
    """In a demo, top the account up with play gold."""
    return execute(call, player_id, commands.Refill())
