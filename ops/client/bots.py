"""Simulated players that use the real API, and keep their own books."""

import secrets
from collections import Counter
from collections.abc import Callable
from contextlib import closing

from ops.client.api import Client, Json, Refused
from ops.client.seat import Seat
from service.domain.money import Money
from service.domain.player.commands import Target

PROVIDER = "bots"
_PATIENCE_SECONDS = 60


class Bot:
    """A player that keeps its own `totals`, and notes `objections` where the server's differ."""

    def __init__(self, operator: Client, seat: Seat, table: Json) -> None:
        self._operator, self._seat, self._table = operator, seat, table
        self.player, self.money = seat.player["id"], seat.money
        self.totals, self.objections = Counter[str](), list[str]()

    def play_hand(self, stop_at: int) -> None:
        seat, stake = self._seat, self._table["min_stake"]
        if not seat.player["wallet"] and seat.player["stack"] < stake:
            self._buy_in(self._table["max_buy_in"] - seat.player["stack"])
        try:
            hand = seat.bet(stake, table=self._table["id"])
        except Refused as refused:
            if refused.code != "reality_check_due":
                raise
            seat.command("/reality-check")
            hand = seat.bet(stake, table=self._table["id"])
        while hand["status"] == "open":
            hand = seat.deal(hand) if hand["rows"][-1]["row"] < stop_at else seat.cash_out(hand)
        self.totals.update(hands=1, stakes=stake, payouts=hand["payout"])
        if objection := seat.objection(hand):
            self.objections.append(f"Hand {hand['number']}: {objection}")

    def leave(self) -> None:
        seat, totals = self._seat, self.totals
        if not seat.player["wallet"]:
            seat.command("/leave")
        figure = "net" if seat.player["wallet"] else "purse"
        held = seat.player[figure]
        owed = totals["deposits"] - totals["stakes"] + totals["payouts"]
        if held != owed:
            objection = f"The {figure} is {seat.money.words(held)}, not {seat.money.words(owed)}."
            self.objections.append(objection)

    def _buy_in(self, amount: int) -> None:
        transfer = {"amount": amount, "reference": secrets.token_hex(8), "provider": PROVIDER}
        self._operator.post(f"{self._seat.path}/deposits", **transfer)
        self.totals["deposits"] += amount
        self._seat.command("/buy-ins", table=self._table["id"], amount=amount)


def run_bot(
    url: str,
    key: str,
    account: Json,
    table: Json,
    hands: int,
    stop_at: int,
    target_in: Callable[[Money], Target | None],
) -> Bot:
    """Launch the `account` with the operator's `key`, and play with the player's own token.

    `target_in` gives any target for the account's currency. Without one, hands go in single moves.
    """
    with closing(Client(url, key, _PATIENCE_SECONDS)) as operator:
        token = operator.post("/v1/sessions", session=PROVIDER, **account)["token"]
        with closing(Client(url, token, _PATIENCE_SECONDS)) as client:
            seat = Seat(client, account["player"])
            seat.target = target_in(seat.money)
            bot = Bot(operator, seat, table)
            for _ in range(hands):
                bot.play_hand(stop_at)
            bot.leave()
    return bot
