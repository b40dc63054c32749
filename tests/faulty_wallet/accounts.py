"""The books of a wallet that keeps its contract, and notes each way in which a caller does not."""

from collections import defaultdict
from typing import Any

Body = dict[str, Any]
Reply = tuple[int, Body]


class WalletAccounts:
    """Every player starts with `start`. Not safe for threads: the server holds a lock."""

    def __init__(self, start: int) -> None:
        self.start = start
        self.balances: defaultdict[str, int] = defaultdict(lambda: start)
        self.barred: set[str] = set()
        self.refusal_extras: Body = {}  # added to the answer for a barred player
        self.taken: dict[str, Body] = {}  # the debits that were applied
        self.closed: dict[str, str] = {}  # a debit's id: the id that closed it
        self.violations: list[str] = []
        self._seen: dict[str, Body] = {}

    @property
    def open_debits(self) -> set[str]:
        return self.taken.keys() - self.closed.keys()

    def apply(self, call: str, body: Body) -> Reply:
        if body["type"] != call:
            self.violations.append(f"This was sent to /{call}: {body}")
            return 400, {"code": "wrong_type"}
        if call != "balance":
            self._check_id(call, body)
            if refusal := self._debit(body) if call == "debit" else self._close(call, body):
                return refusal
        return 200, {"balance": self.balances[body["player"]]}

    def _check_id(self, call: str, body: Body) -> None:
        earlier = self._seen.get(body["id"])
        if earlier and earlier != body:
            self.violations.append(
                f"The id of this {call} was sent before, with another body: {body}"
            )
        self._seen[body["id"]] = body

    def _debit(self, body: Body) -> Reply | None:
        debit, player = body["id"], body["player"]
        if debit in self.taken:
            return None
        if player in self.barred:
            return 403, {"id": debit, "code": "barred", **self.refusal_extras}
        if debit in self.closed:
            return 403, {"id": debit, "code": "rolled_back"}
        if body["amount"] > self.balances[player]:
            return 402, {"id": debit, "code": "too_little"}
        self.taken[debit] = body
        self.balances[player] -= body["amount"]
        return None

    def _close(self, call: str, body: Body) -> Reply | None:
        if closer := self.closed.get(body["debit"]):
            repeated = closer == body["id"]
            return None if repeated else (409, {"id": body["id"], "code": "already_closed"})
        self.closed[body["debit"]] = body["id"]
        if debit := self.taken.get(body["debit"]):
            self.balances[body["player"]] += body["amount"]
            alike = ("brand", "currency", "player", "session", "free")
            alike += ("amount" if call == "rollback" else "hand",)
            debit = {"brand": "main"} | debit  # an earlier release named none
            if any(body.get(name) != debit.get(name) for name in alike):
                self.violations.append(f"This {call} does not go with its debit: {body}")
        elif call == "credit":
            self.violations.append(f"This credit is for a debit that was never taken: {body}")
        return None
