"""Launching the table from an operator's lobby, asking who the caller is, and logging out."""

from typing import Literal, NotRequired, TypedDict, cast
from urllib.parse import urlencode

from schemas.requests import SessionRequest
from service.clock import Instant, unix_time
from service.domain.brands import MAIN, UTC
from service.domain.events.player import SessionEnded
from service.domain.house.state import House
from service.domain.markets import Selection, home_market
from service.http.auth import OPERATOR, PLAYS, READS_PLAYER
from service.http.calls import Result, execute, public_origin, read_player, showing_player
from service.http.routing import Call, Routes, Scoping
from service.play.tokens import Session
from service.views.hands import HandView
from service.views.shapes import InMarket, shaped

routes = Routes("Accounts")


class Token(TypedDict):
    token: str
    expires_at: Instant


class Launch(Token):
    url: str


class SessionView(Session, frozen=True, kw_only=True):
    expires_at: Instant
    seconds: int
    net: int


class BrandRules(TypedDict):
    name: str
    time_zone: str
    min_hand_seconds: int | None
    reality_check_minutes: int | None
    auto_cash_out: bool
    protection_url: str | None


class MarketView(InMarket):
    time_zone: str


class CallerView(TypedDict):
    role: Literal["player", "operator", "auditor", "ops"]
    name: str
    brand: NotRequired[str]
    markets: NotRequired[list[MarketView]]
    rules: NotRequired[BrandRules]
    session: NotRequired[SessionView]
    missed_hand: NotRequired[HandView]


@routes.add(
    "POST /v1/sessions", allow=OPERATOR, body=SessionRequest, status=201, scoping=Scoping.BRAND
)
def create_session(call: Call) -> Launch:
    """Get the URL at which a player plays, opening their account if it is new.

    `wallet`, `brand` and `currency` are fixed when the account opens. `max_stake` caps the account
    until a launch changes it, or lifts it with null. `session` is your own id for the sitting,
    which comes back in calls to your wallet. The URL holds the token: give it to this player alone.

    The player's earlier tokens end. Their latest `session`, launched again, keeps its time and net
    result.
    """
    with showing_player(call, call.body["player"]):
        player, token = call.casino.sessions.open(call.caller.actor, **call.body)
    # The server never sees the token in the fragment, yet must know who may frame the page.
    page = {"brand": player.brand != MAIN and player.brand, "language": call.body.get("language")}
    query = urlencode({name: value for name, value in page.items() if value})
    url = f"{public_origin(call)}/{query and '?'}{query}#token={token['token']}"
    return shaped(Launch, token, url=url)


@routes.add("DELETE /v1/players/{id}/session", allow=PLAYS)
def end_session(call: Call, player_id: str) -> Result:
    """Log out: end all of the player's tokens. An open hand is kept."""
    return execute(call, player_id, SessionEnded())


@routes.add("GET /v1/me", allow=READS_PLAYER, scoping=Scoping.BRAND)
def get_caller(call: Call) -> CallerView:
    """Whose key or token this is, with a key's `brand` if it has one.

    In a store with brands, a key has the `markets` that it sees: each brand in each currency.
    A token has its brand's `rules`, and its `session` if it came from a launch. `missed_hand` is
    the player's latest hand, if it was voided or was cashed out as idle.
    """
    casino, caller = call.casino, call.caller
    known: dict[str, object] = {"role": caller.role, "name": caller.name, "brand": caller.brand}
    if claims := caller.claims:
        player, session = read_player(call, caller.name), claims.session
        brand = casino.views.house_of(player).brand(player.brand)
        minutes = brand.check_interval(session.reality_check_minutes if session else None)
        known["rules"] = shaped(BrandRules, brand, reality_check_minutes=minutes)
        if session:
            seconds = max(int(unix_time(casino.clock()) - unix_time(session.started_at)), 0)
            net = player.net - session.net_before
            known["session"] = shaped(SessionView, session, claims, seconds=seconds, net=net)
        if hand := player.missed_hand:
            (known["missed_hand"],) = casino.views.verified(player, hand)
    else:
        known["markets"] = _markets(casino.house.last_known(), call.selection)
    return cast(CallerView, {name: value for name, value in known.items() if value is not None})


def _markets(house: House, selection: Selection) -> list[MarketView] | None:
    markets, is_utc = selection.markets(house), selection.time_zone(house) == UTC
    if markets == [home_market(house)] and is_utc and not selection.brand:
        return None
    return [shaped(MarketView, each, house.brands[each.brand]) for each in markets]
