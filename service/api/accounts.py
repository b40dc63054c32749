"""Accounts, their tokens, and gold in and out."""

from msgspec.structs import asdict

from schemas import answers, requests
from service.domain.brands import UTC
from service.domain.events import player as events
from service.domain.house.state import House
from service.domain.markets import Selection, home_market
from service.domain.player import commands
from service.http.auth import ANYONE, OPERATOR, PLAYS, READS_PLAYER
from service.http.calls import execute, read_player, result_view
from service.http.routing import Call, Routes, Scoping
from service.http.views import View, brand_of, hand_views, player_view, rules_view, session_view
from service.play.guests import admit_guest

routes = Routes("Accounts")
_CREATED = {"answer": answers.Result, "status": 201}


@routes.add(
    "POST /v1/players",
    allow=OPERATOR,
    body=requests.OpenAccountRequest,
    scoping=Scoping.MAIN,
    **_CREATED,
)
def open_account(call: Call) -> View:
    """Open an account."""
    return execute(call, call.body["id"], commands.OpenAccount())


@routes.add("GET /v1/players/{id}", allow=READS_PLAYER, answer=answers.PlayerWithReceipt)
def get_player(call: Call, player_id: str) -> View:
    """The player as they stand, with the receipt of their latest event."""
    player, mark = call.casino.players.get(player_id)
    call.caller.admit(player)
    return player_view(call.casino, player) | {"receipt": call.casino.receipt(mark)}


@routes.add("POST /v1/players/{id}/tokens", allow=OPERATOR, answer=answers.Token, status=201)
def issue_token(call: Call, player_id: str) -> dict[str, str]:
    """Issue a token with which the player plays for themselves."""
    house, player = call.casino.house.current(), read_player(call, player_id)
    return call.casino.tokens.issue(house, player, call.caller.actor)


@routes.add(
    "DELETE /v1/players/{id}/tokens",
    allow=OPERATOR,
    body=requests.OptionalReasonRequest,
    answer=answers.Result,
)
def revoke_tokens(call: Call, player_id: str) -> View:
    """Revoke every token issued to the player so far."""
    reason = call.body.get("reason")
    return execute(call, player_id, events.TokensRevoked(reason))


@routes.add(
    "POST /v1/players/{id}/deposits", allow=OPERATOR, body=requests.TransferRequest, **_CREATED
)
def deposit(call: Call, player_id: str) -> View:
    """Put gold in the purse. A `reference` is credited once, however often it is sent."""
    return execute(call, player_id, events.Deposited(**call.body))


@routes.add(
    "POST /v1/players/{id}/withdrawals", allow=OPERATOR, body=requests.TransferRequest, **_CREATED
)
def withdraw(call: Call, player_id: str) -> View:
    """Take gold from the purse. A `reference` is debited once, however often it is sent."""
    return execute(call, player_id, events.Withdrawn(**call.body))


@routes.add(
    "POST /v1/guests", allow=ANYONE, body=requests.GuestRequest, answer=answers.Guest, status=201
)
def take_guest_account(call: Call) -> View:
    """In a demo, take an account with play gold; or get yours back with its expired `token`."""
    casino = call.casino
    guest, token = admit_guest(casino.house.current(), casino.players, casino.tokens, **call.body)
    return {**result_view(call.casino, guest), **token}


@routes.add("POST /v1/players/{id}/refills", allow=PLAYS, **_CREATED)
def refill(call: Call, player_id: str) -> View:
    """In a demo, top the account up with play gold."""
    return execute(call, player_id, commands.Refill())


@routes.add("GET /v1/me", allow=READS_PLAYER, answer=answers.Caller, scoping=Scoping.BRAND)
def get_caller(call: Call) -> View:
    """Whose key or token this is, with a key's `brand` if it has one.

    In a store with brands, a key has the `markets` that it sees: each brand in each currency.
    A token has its brand's `rules`, and its `session` if it came from a launch. `missed_hand` is
    the player's latest hand, if it was voided or was cashed out as idle.
    """
    caller = call.caller
    known: View = {"role": caller.role, "name": caller.name, "brand": caller.brand}
    if claims := caller.claims:
        player = read_player(call, caller.name)
        known["rules"] = rules_view(brand_of(call.casino, player), claims.session)
        known["session"] = session_view(claims, player, call.casino.clock())
        if hand := player.missed_hand:
            (known["missed_hand"],) = hand_views(call.casino, player, [hand])
    else:
        known["markets"] = _markets(call.casino.house.last_known(), call.selection)
    return {name: value for name, value in known.items() if value is not None}


def _markets(house: House, selection: Selection) -> list[View] | None:
    markets = selection.markets(house)
    if (
        markets == [home_market(house)]
        and selection.time_zone(house) == UTC
        and not selection.brand
    ):
        return None
    return [asdict(each) | {"time_zone": house.brands[each.brand].time_zone} for each in markets]
