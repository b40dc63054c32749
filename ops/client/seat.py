"""One player's place at the API, which checks every hand for itself as it ends."""

import secrets
import time
from collections.abc import Callable

from msgspec import convert, to_builtins

from ops.client.api import Client, Json, Refused
from service.domain.game.replay import replay_seeds
from service.domain.game.tower import FIRST_ROW, Outcome, Row, Terms
from service.domain.money import Money
from service.domain.player.commands import Target


class Seat:
    """A client's side of one player. `player` is as last seen, and `keep` gets each receipt.

    While `target` is set, each bet plays its whole hand, and cashes out there.
    """

    def __init__(
        self,
        client: Client,
        player_id: str,
        keep: Callable[[Json], object] = lambda _: None,
        sleep: Callable[[float], object] = time.sleep,
    ) -> None:
        self._client, self._keep, self._sleep = client, keep, sleep
        self.path = f"/v1/players/{player_id}"
        self.player = client.get(self.path)
        keep(self.player["receipt"])
        self.target: Target | None = None
        self._agreed: Json = {}  # our last bet; empty if the hand in play was bet elsewhere

    @property
    def money(self) -> Money:
        return convert(self.player, Money)

    def command(self, path: str, **body: object) -> Json:
        """The hand that the command touched, if any."""
        try:
            result = self._client.post(self.path + path, **body)
        except Refused as refused:
            self.player = refused.problem.get("player", self.player)
            if self.player["hands_played"] != self._agreed.get("nonce"):
                self._agreed = {}
            raise
        self.player = result["player"]
        self._keep(result["receipt"])
        return result["hand"] or {}

    def bet(self, stake: int, client_seed: str | None = None, **more: str) -> Json:
        """Bet, after waiting out any least time for a hand. `more` may have `table` and `free`."""
        seen = {"commitment": self.player["commitment"]}
        seen["client_seed"] = client_seed or secrets.token_hex(16)
        self._agreed = seen | {"nonce": self.player["hands_played"] + 1, "stake": stake}
        if self.target:
            seen["cash_out_at"] = {"row": self.target.row} | to_builtins(self.target)
        try:
            return self.command("/hands", stake=stake, **seen, **more)
        except Refused as refused:
            if refused.code != "too_soon":
                raise
            self._sleep(refused.problem["retry_after"])
        return self.bet(stake, client_seed, **more)

    def deal(self, hand: Json) -> Json:
        return self.command(f"/hands/{hand['number']}/deal", row=hand["rows"][-1]["row"] + 1)

    def cash_out(self, hand: Json) -> Json:
        return self.command(f"/hands/{hand['number']}/cash-out", row=hand["rows"][-1]["row"])

    def objection(self, hand: Json) -> str | None:
        """What is wrong with a settled hand, by the commitment that we saw and the seed we sent."""
        claimed = hand["fairness"] | {"nonce": hand["number"], "stake": hand["stake"]}
        fairness = claimed | self._agreed
        if fairness["server_seed"] is None:
            return "The server did not reveal its seed."
        seeds = (fairness["server_seed"], fairness["client_seed"], fairness["nonce"])
        tower = replay_seeds(convert(hand, Terms), fairness["stake"], *seeds)
        rows = convert(hand["rows"], tuple[Row, ...])
        if tower.commitment != fairness["commitment"]:
            return "The revealed seed does not match the commitment."
        if rows != tower.rows[: rows[-1].row - FIRST_ROW + 1]:
            return "The rows are not those that the seeds give."
        if self._agreed and self.target and rows != self.target.rows_dealt(tower.rows):
            return "The hand did not stop where the bet said."
        owed = max(rows[-1].payout, hand["stake"] if hand["outcome"] == Outcome.VOID else 0)
        if hand["payout"] == owed:
            return None
        return f"The hand paid {self.money.words(hand['payout'])}, not {self.money.words(owed)}."
