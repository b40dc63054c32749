"""The four calls that the game makes to an operator's wallet. This one serves both brands."""

from sqlite3 import Connection, Row
from typing import Any

from flask import Blueprint, request
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from ops.example.accounts import CURRENCIES, DECIMALS, Accounts

Call = dict[str, Any]


class CallRefused(Exception):
    def __init__(self, status: int, code: str) -> None:
        self.status, self.code = status, code


class Wallet:
    """One player's money during one call. Each kind of call gives what it adds to the balance."""

    def __init__(self, database: Connection, call: Call) -> None:
        if (call["currency"], call["decimals"]) != (CURRENCIES.get(call["brand"]), DECIMALS):
            raise CallRefused(403, "wrong_currency")
        self.call, self.run = call, database.execute
        player = self.run("SELECT balance FROM players WHERE id = ?", [call["player"]]).fetchone()
        if not player:
            raise CallRefused(403, "unknown_player")
        self.balance: int = player["balance"]

    def apply(self) -> int:
        """Carry the call out, and give the new balance."""
        changes = {"debit": self.debit, "credit": self.credit, "rollback": self.rollback}
        if change := changes.get(self.call["type"]):
            self.balance += change()
        self.run("UPDATE players SET balance = ? WHERE id = ?", (self.balance, self.call["player"]))
        return self.balance

    def debit(self) -> int:
        """Only this call may refuse a barred player or an ended `session`. The others must succeed.

        A free round needs no code of its own: its debit is of 0, and carries `free`.
        """
        debit, amount = self.call["id"], int(self.call["amount"])
        if known := self.round(debit):
            if known["stake"] is None:
                raise CallRefused(403, "rolled_back")
            return 0
        if amount > self.balance:
            raise CallRefused(402, "insufficient_funds")
        self.run("INSERT INTO rounds VALUES (?, ?, NULL)", (debit, amount))
        return -amount

    def credit(self) -> int:
        if not (known := self.round(self.call["debit"])):
            raise CallRefused(404, "unknown_debit")
        return int(self.call["amount"]) if self.close(known) else 0

    def rollback(self) -> int:
        if known := self.round(debit := self.call["debit"]):
            return int(known["stake"]) if self.close(known) else 0
        # The debit may still be on its way, and this row is what will refuse it.
        self.run("INSERT INTO rounds VALUES (?, NULL, ?)", (debit, self.call["id"]))
        return 0

    def close(self, known: Row) -> bool:
        """Close the round. The result is False if this call repeats the one that closed it."""
        if known["closed_by"] not in (None, closing := self.call["id"]):
            raise CallRefused(409, "already_closed")
        self.run("UPDATE rounds SET closed_by = ? WHERE debit = ?", (closing, known["debit"]))
        return known["closed_by"] is None

    def round(self, debit: str) -> Row | None:
        row: Row | None = self.run("SELECT * FROM rounds WHERE debit = ?", [debit]).fetchone()
        return row


def wallet_routes(accounts: Accounts, secret: str, wallet: type[Wallet]) -> Blueprint:
    routes, webhook = Blueprint("wallet", __name__), Webhook(secret)

    @routes.post("/wallet/<any(balance, debit, credit, rollback):kind>")
    def answer(kind: str) -> tuple[dict[str, object], int]:
        try:
            # The signature covers the exact bytes, so check them before anything parses them.
            call: Call = webhook.verify(request.get_data(), dict(request.headers))
        except (WebhookVerificationError, ValueError):
            return {"code": "bad_signature"}, 401
        if call.get("type") != kind:  # the signature does not cover the URL
            return {"code": "wrong_type"}, 400
        try:
            with accounts.transaction() as database:
                return {"balance": wallet(database, call).apply()}, 200
        except CallRefused as refusal:
            return {"id": call.get("id"), "code": refusal.code}, refusal.status

    return routes
