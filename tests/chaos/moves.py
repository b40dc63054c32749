"""What a client does next, given the player as some client last saw them."""

import random
from typing import Any

from msgspec.structs import replace

from ops.client.api import Json
from tests.chaos.records import Request

GRANT = "FreeRoundsGranted"
REFERENCED = ("Deposited", "Withdrawn", GRANT)  # an operator sends these, once for a reference
_TABLE, _STAKE = "ruby", 15


class Moves:
    """Mostly play, with transfers, grants, reads, repeats, and commands that must be refused."""

    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._last: Request | None = None

    def next(self, player: Json) -> Request:
        roll, last = self._chance.random(), self._last
        if last and roll < 0.01:
            return last
        if last and roll < (0.2 if last.event in REFERENCED else 0.02):
            return replace(last, key=self._token())  # a double click, or a provider's second notice
        self._last = self._fresh(player)
        return self._last

    def opening(self, player_id: str) -> Request:
        return Request(player_id, self._token(), "AccountOpened", "/v1/players", {"id": player_id})

    def seamless_bet(self, player: Json) -> Request:
        """In a race the player may be seen in a hand, and the bet must then be refused."""
        seeds = {"client_seed": self._token(), "commitment": player["commitment"] or "0" * 64}
        return self._bet(player, "BetRequested", table=_TABLE, **seeds)

    def exclusion(self, player: Json) -> Request:
        return self._request(player, "SelfExcluded", "/self-exclusion", days=1)

    def _fresh(self, player: Json) -> Request:
        roll, hand, purse = self._chance.random(), player["hand"], player["purse"]
        if roll < 0.02:
            return self._request(player, None, "")
        if roll > 0.97 and not any(grant["left"] for grant in player["free_rounds"]):
            return self._grant(player)
        if player["wallet"]:
            return self._play_on(player, hand) if hand else self.seamless_bet(player)
        if roll < 0.04 or purse + player["stack"] < 300:
            return self._transfer(player, "Deposited", "/deposits", 1000)
        if roll < 0.06:
            return self._transfer(player, "Withdrawn", "/withdrawals", 2 * purse + 1)
        return self._play_on(player, hand) if hand else self._between_hands(player)

    def _play_on(self, player: Json, hand: Json) -> Request:
        path, row = f"/hands/{hand['number']}", hand["rows"][-1]["row"]
        if self._chance.random() < 0.7:
            return self._request(player, "RowDealt", f"{path}/deal", row=row + 1)
        return self._request(player, "CashedOut", f"{path}/cash-out", row=row)

    def _between_hands(self, player: Json) -> Request:
        roll = self._chance.random()
        if roll < 0.03:
            return self._request(player, "LeftTable", "/leave")
        if roll < 0.1 or player["stack"] < _STAKE:
            amount = self._chance.randint(100, 300)
            return self._request(player, "BoughtIn", "/buy-ins", table=_TABLE, amount=amount)
        seeds = {"client_seed": self._token(), "commitment": player["commitment"]}
        return self._bet(player, "BetPlaced", **seeds)

    def _bet(self, player: Json, event: str, **body: Any) -> Request:
        """One bet in four plays its whole hand."""
        if self._chance.random() < 0.25:
            row, payout = (
                {"row": self._chance.randint(2, 8)},
                {"payout": self._chance.randint(1, 40)},
            )
            body["cash_out_at"] = self._chance.choice([row, payout, row | payout])
        return self._request(player, event, "/hands", stake=_STAKE, **body, **self._free(player))

    def _grant(self, player: Json) -> Request:
        terms = {"table": _TABLE, "stake": _STAKE, "count": self._chance.randint(1, 5)}
        terms |= {"reference": self._token(), "expires_at": "2999-01-01T00:00:00.000Z"}
        return self._request(player, GRANT, "/free-rounds", **terms)

    def _free(self, player: Json) -> Json:
        """Now and then the latest grant is named even if it is used up, which must be refused."""
        grants = player["free_rounds"]
        wanted = grants and self._chance.random() < (0.8 if grants[-1]["left"] else 0.02)
        return {"free": grants[-1]["reference"]} if wanted else {}

    def _transfer(self, player: Json, event: str, path: str, most: int) -> Request:
        amount = self._chance.randint(1, most)
        return self._request(player, event, path, amount=amount, reference=self._token())

    def _request(self, player: Json, event: str | None, path: str, **body: Any) -> Request:
        path = f"/v1/players/{player['id']}{path}"
        return Request(player["id"], self._token(), event, path, body)

    def _token(self) -> str:
        return self._chance.randbytes(12).hex()
