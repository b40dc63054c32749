"""The one place where a request is confined to the brand of its key.

Another brand, and any account of it, gets the same answer as one that does not exist.
"""

from service.domain.brands import MAIN
from service.domain.house.state import BrandNotFound
from service.domain.markets import Selection
from service.domain.player.refusals import PlayerNotFound
from service.http.auth import Caller
from service.http.routing import Call, Route, Scoping
from service.refusals import Forbidden


def check_scoping(caller: Caller, scoping: Scoping) -> None:
    """Refuse a brand's key at a route that cannot be confined to its brand."""
    if caller.brand and scoping is Scoping.STORE:
        raise Forbidden(f"This needs a key for all brands, and this key is for {caller.brand}.")
    if caller.brand not in (None, MAIN) and scoping is Scoping.MAIN:
        raise Forbidden(f"Only the brand {MAIN} has purses, and this key is for {caller.brand}.")


def confine(call: Call, route: Route, player_id: str | None) -> None:
    """Set the call's `selection`, and put the key's brand in a body that may name one."""
    own, asked = call.caller.brand, call.query | call.body
    if own:
        if asked.get("brand") not in (None, own):
            raise BrandNotFound(f"There is no brand {asked['brand']!r}.")
        for named in filter(None, (player_id, asked.get("player"))):
            if call.casino.players.market_of(named).brand != own:
                raise PlayerNotFound(f"There is no player {named!r}.{_id_hint(own, named)}")
        if "brand" in route.body_schema.fields:
            call.body["brand"] = own
    if route.scoping is Scoping.BRAND:
        call.selection = Selection(own or call.query.get("brand"), call.query.get("currency"))
        if call.selection != Selection(own):
            call.selection.check(call.casino.house.last_known())


def _id_hint(brand: str, player_id: str) -> str:
    """A hint that the id lacks its brand's prefix. It reveals nothing about any account."""
    if brand == MAIN or player_id.startswith(f"{brand}:"):
        return ""
    return f" In the brand {brand} an id starts with `{brand}:`."
