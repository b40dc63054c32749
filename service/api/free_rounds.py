"""Free rounds: grant them, and cancel what is left. A bet with `free` plays one."""

from schemas.requests import GrantRequest
from service.clock import instant
from service.domain.brands import MAIN
from service.domain.markets import likely_market
from service.domain.player import commands
from service.domain.player.refusals import PlayerNotFound
from service.http.auth import OPERATOR
from service.http.calls import Result, execute
from service.http.routing import Call, Routes

routes = Routes("Free rounds", allow=OPERATOR)


@routes.add("POST /v1/players/{id}/free-rounds", body=GrantRequest, status=201)
def grant_free_rounds(call: Call, player_id: str) -> Result:
    """Grant `count` hands at this table and stake, for which the player pays nothing.

    A `reference` is granted once, however often it is sent. With `currency` a new account is
    opened: in the brand that its id starts with, and seamless if that brand has a wallet.
    """
    currency = call.body.pop("currency", None)
    call.body["expires_at"] = instant(call.body["expires_at"])
    account = _account(call, player_id, currency) if currency else None
    return execute(call, player_id, commands.GrantFreeRounds(**call.body, account=account))


@routes.add("DELETE /v1/players/{id}/free-rounds/{reference}")
def cancel_free_rounds(call: Call, player_id: str, reference: str) -> Result:
    """Cancel what is left of a grant. A free hand that is open is played out, and paid."""
    return execute(call, player_id, commands.CancelFreeRounds(reference))


def _account(call: Call, player_id: str, currency: str) -> commands.EnsureAccount:
    casino, house = call.casino, call.casino.house.current()
    try:
        casino.players.get(player_id)
    except PlayerNotFound:
        brand = likely_market(house, player_id).brand
        seamless = brand in casino.wallets.urls or (brand, currency) != (MAIN, house.currency)
        if seamless:
            casino.wallets.client(brand)  # raises if there is no wallet to pay into
        return commands.EnsureAccount(seamless, brand, currency)
    return commands.EnsureAccount(currency=currency)
